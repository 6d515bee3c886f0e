{{/* Short enough for a suffix, and for the hash that a StatefulSet adds to a label. */}}
{{- define "synthmill.name" -}}
{{- $name := ternary .Release.Name (printf "%s-synthmill" .Release.Name) (contains "synthmill" .Release.Name) -}}
{{- if not (regexMatch "^[a-z][-a-z0-9]*$" $name) -}}
{{- fail "Services are named after the release, so its name must start with a letter and have no dot" -}}
{{- end -}}
{{- if gt (len $name) 42 -}}
{{- $name = printf "%s-%s" (trunc 35 $name) (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* Prometheus's `job` for all of this release's pods, which keeps releases apart. */}}
{{- define "synthmill.job" -}}
{{ .Release.Namespace }}/{{ include "synthmill.name" . }}
{{- end }}

{{/* These take (list $ COMPONENT). Pods get no version label, so an upgrade restarts only those that changed. */}}
{{- define "synthmill.selector" -}}
app.kubernetes.io/name: synthmill
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "synthmill.metadata" -}}
{{- $root := first . -}}
name: {{ include "synthmill.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "synthmill.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
{{- end }}

{{/* Takes (list $ COMPONENT PORT). Each container names its port `main`. */}}
{{- define "synthmill.service" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "synthmill.metadata" (initial .) | nindent 2 }}
spec:
  selector:
    {{- include "synthmill.selector" (initial .) | nindent 4 }}
  ports:
    - name: main
      port: {{ last . }}
      targetPort: main
{{- end }}
