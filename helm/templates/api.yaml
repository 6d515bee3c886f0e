{{- $api := .Values.api -}}
{{- $this := list . "api" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $api.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "synthmill.selector" $this | nindent 6 }}
  template:
    {{- include "synthmill.pod" (list . "api" $api 10001) | nindent 4 }}
      terminationGracePeriodSeconds: {{ add $api.drainSeconds $api.graceSeconds 5 }}
      {{- include "synthmill.migrate" . | nindent 6 }}
      containers:
        - name: api
          {{- include "synthmill.container" (list . "") | nindent 10 }}
          args:
            - serve
            - "--host={{ .Values.listenAddress }}"
            - --port=8000
            - --memory={{ int .Values.worker.memory }}
            - --drain={{ int $api.drainSeconds }}
            - --grace={{ int $api.graceSeconds }}
          env:
            {{- include "synthmill.url" (list . "postgres") | nindent 12 }}
            {{- include "synthmill.url" (list . "redis") | nindent 12 }}
            {{- include "synthmill.settings" .Values.settings | indent 12 }}
          ports:
            - { name: main, containerPort: 8000 }
          {{- include "synthmill.probes" "/healthz" | nindent 10 }}
          resources:
            {{- toYaml $api.resources | nindent 12 }}
      {{- include "synthmill.volumes" (list . $api.uploadSpace) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
  {{- with $api.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $api.service.type }}
  selector:
    {{- include "synthmill.selector" $this | nindent 4 }}
  ports:
    - name: main
      port: {{ $api.service.port }}
      targetPort: main
      appProtocol: http
---
{{ include "synthmill.budget" (list . "api" 1) }}
