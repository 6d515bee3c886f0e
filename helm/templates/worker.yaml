{{- $worker := .Values.worker -}}
{{- $this := list . "worker" -}}
{{- $processes := add $worker.concurrency $worker.reserve -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
spec:
  {{- if not $worker.autoscaling.enabled }}
  replicas: {{ $worker.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "synthmill.selector" $this | nindent 6 }}
  template:
    {{- include "synthmill.pod" (list . "worker" $worker 10001) | nindent 4 }}
      {{- include "synthmill.migrate" . | nindent 6 }}
      containers:
        - name: worker
          {{- include "synthmill.container" (list . "") | nindent 10 }}
          args:
            - worker
            - "--metrics-host={{ .Values.listenAddress }}"
            - --metrics-port=9640
            - --concurrency={{ int $worker.concurrency }}
            - --reserve={{ int $worker.reserve }}
            - --memory={{ int $worker.memory }}
            {{- with .Values.policies }}
            {{- if and .enabled .ray.address }}
            - "--policy-url=http://{{ regexReplaceAll ":[0-9]+$" (urlParse .ray.address).host "" }}:{{ .ray.servePort }}"
            {{- else if .enabled }}
            - --policy-url=http://{{ include "synthmill.name" $ }}-policies:8010
            {{- end }}
            {{- if .enabled }}
            - --policy-routing={{ .routing | default "quicker" }}
            {{- end }}
            {{- end }}
          env:
            {{- include "synthmill.url" (list . "postgres") | nindent 12 }}
            {{- include "synthmill.url" (list . "redis") | nindent 12 }}
            {{- if .Values.policies.enabled }}
            {{- include "synthmill.policyToken" . | nindent 12 }}
            {{- end }}
            {{- include "synthmill.settings" .Values.settings | indent 12 }}
          ports:
            - { name: main, containerPort: 9640 }
          {{- include "synthmill.probes" "/healthz" | nindent 10 }}
          resources:
            {{- with $worker.resources }}
            {{- toYaml . | nindent 12 }}
            {{- else }}
            requests:
              cpu: {{ int $worker.concurrency | quote }}
              memory: {{ add 128 (mul 256 $processes) }}Mi
            limits:
              memory: {{ add 512 (mul (add $worker.memory 256) $processes) }}Mi
            {{- end }}
      {{- include "synthmill.volumes" (list . "1Gi") | nindent 6 }}
---
{{/* For Prometheus alone. */}}
{{ include "synthmill.service" (list . "worker" 9640) }}
  clusterIP: None
---
{{ include "synthmill.budget" (list . "worker" "25%") }}
