apiVersion: v1
kind: Pod
metadata:
  {{- include "synthmill.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    {{- /* It stays until the next test, so that its log can be read. */}}
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "synthmill.confinedPod" (list . 10001) | nindent 2 }}
  {{- with pick .Values.api "nodeSelector" "tolerations" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "synthmill.container" (list . "") | nindent 6 }}
      command:
        - sh
        - -ec
        - |
          # A network policy may let a new pod through only after some seconds.
          synthmill migrate --wait 60
          SYNTHMILL_API_KEY=`synthmill keys create helm-test`
          export SYNTHMILL_API_KEY
          trap 'synthmill keys revoke `echo "$SYNTHMILL_API_KEY" | cut -d_ -f2`' EXIT
          timeout --signal INT 120 synthmill solve - -o /tmp/results.jsonl <<'TASKS'
          {"examples": [{"inputs": ["Ada Lovelace"], "output": "Lovelace"}], "inputs": [["Alan Turing"]]}
          {"examples": [{"inputs": [[3, 1, 2]], "output": [1, 2, 3]}], "inputs": [[[9, 7, 8]]]}
          TASKS
          cat /tmp/results.jsonl
          grep -qF '"outputs":["Turing"]' /tmp/results.jsonl
          grep -qF '"outputs":[[7,8,9]]' /tmp/results.jsonl
      env:
        {{- include "synthmill.url" (list . "postgres") | nindent 8 }}
        - name: SYNTHMILL_SERVER
          value: http://{{ include "synthmill.name" . }}-api:{{ .Values.api.service.port }}
      resources:
        requests: { cpu: 100m, memory: 128Mi }
        limits: { memory: 512Mi }
  {{- include "synthmill.volumes" (list . "100Mi") | nindent 2 }}
