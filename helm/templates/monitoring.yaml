{{- $monitoring := .Values.monitoring -}}
{{- $job := include "synthmill.job" . -}}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "synthmill.metadata" (list . "metrics") | fromYaml | merge (dict "labels" (default dict $monitoring.labels | deepCopy)) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: synthmill
      app.kubernetes.io/instance: {{ quote .Release.Name }}
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [api, worker] }
  endpoints:
    - port: main
      path: /metrics
      interval: {{ $monitoring.interval }}
      relabelings:
        - { action: replace, targetLabel: job, replacement: {{ quote $job }} }
{{- end }}

{{- if $monitoring.prometheusRule }}
{{- if not $monitoring.serviceMonitor }}
{{- fail "monitoring.prometheusRule needs monitoring.serviceMonitor, whose metrics it reads" }}
{{- end }}
{{- $rules := .Files.Get "monitoring/alerts.yaml" | replace "job=\"synthmill\"" (printf "job=%q" $job) | fromYaml }}
{{- /* An AlertmanagerConfig gets only the alerts of its own namespace. */}}
{{- range (first $rules.groups).rules }}
{{- $_ := set .labels "namespace" $.Release.Namespace }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "synthmill.metadata" (list . "alerts") | fromYaml | merge (dict "labels" (default dict $monitoring.labels | deepCopy)) | toYaml | nindent 2 }}
spec:
  {{- toYaml $rules | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "synthmill.metadata" (list . "dashboards") | fromYaml | merge (dict "labels" (default dict $monitoring.dashboardLabels | deepCopy)) | toYaml | nindent 2 }}
data:
  {{- /* The sidecar puts every chart's files in one folder. */}}
  {{- range $path, $_ := .Files.Glob "monitoring/dashboards/*.json" }}
  synthmill-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
