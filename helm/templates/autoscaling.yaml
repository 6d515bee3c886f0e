{{- with .Values.worker.autoscaling }}
{{- if .enabled }}
{{- if not $.Values.monitoring.serviceMonitor }}
{{- fail "worker.autoscaling needs monitoring.serviceMonitor, whose metrics it reads" }}
{{- end }}
{{- if gt (int .minReplicas) (int .maxReplicas) }}
{{- fail "worker.autoscaling.minReplicas is above maxReplicas" }}
{{- end }}
{{- $scaling := . }}
{{- $job := include "synthmill.job" $ }}
{{- $backlog := printf "sum(max by (kind) (synthmill_queue_tasks{job=%q}))" $job }}
{{- $busy := printf "sum(sum by (instance) (synthmill_processes{job=%q, state=\"busy\"}) > bool 0) or vector(0)" $job }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "synthmill.metadata" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "synthmill.name" $ }}-worker
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  {{- /* The greater count holds, so it doesn't fall while the last tasks of a batch run. */}}
  triggers:
    {{- range list (list "backlog" $backlog .tasksPerWorker) (list "busy" $busy 1) }}
    - type: prometheus
      name: {{ first . }}
      metadata:
        serverAddress: {{ required "worker.autoscaling.prometheusUrl is needed to autoscale" $scaling.prometheusUrl | quote }}
        query: {{ index . 1 | quote }}
        threshold: {{ last . | toJson | quote }}
        {{- /* With no API to tell the backlog, no worker is removed. */}}
        ignoreNullValues: "false"
        {{- with $scaling.triggerMetadata }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $scaling.authenticationRef }}
      authenticationRef:
        name: {{ quote . }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
