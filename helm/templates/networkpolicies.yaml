{{- /* Takes (list $ COMPONENT CLIENTS PEERS). With neither, only the API is open. */ -}}
{{- define "synthmill.fence" -}}
{{- $root := first . -}}
{{- $component := index . 1 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "synthmill.metadata" (list $root $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "synthmill.selector" (list $root $component) | nindent 6 }}
  {{- /* The others only answer, so they may open no connection. */}}
  policyTypes: [Ingress{{ if not (has $component (list "api" "worker" "ray-client")) }}, Egress{{ end }}]
  {{- $peers := last . }}
  {{- range index . 2 }}
  {{- $labels := include "synthmill.selector" (list $root .) | fromYaml }}
  {{- $peers = append $peers (dict "podSelector" (dict "matchLabels" $labels)) }}
  {{- end }}
  {{- if or $peers (eq $component "api") }}
  ingress:
    - ports:
        - { port: main, protocol: TCP }
      {{- with $peers }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- end }}
{{- end }}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- if .apiFrom }}
{{- include "synthmill.fence" (list $ "api" (list "test") (default list .metricsFrom | concat .apiFrom)) }}
{{- else }}
{{- include "synthmill.fence" (list $ "api" list list) }}
{{- end }}
{{- include "synthmill.fence" (list $ "worker" list .metricsFrom) }}
{{- if and $.Values.policies.enabled $.Values.policies.ray.address }}
{{- include "synthmill.fence" (list $ "ray-client" list list) }}
{{- else if $.Values.policies.enabled }}
{{- include "synthmill.fence" (list $ "policies" (list "worker") list) }}
{{- end }}
{{- if not $.Values.postgres.existingSecret }}
{{- include "synthmill.fence" (list $ "postgres" (list "api" "worker" "test") list) }}
{{- end }}
{{- if not $.Values.redis.existingSecret }}
{{- include "synthmill.fence" (list $ "redis" (list "api" "worker") list) }}
{{- end }}
{{- end }}
{{- end }}
