{{- with .Values.ingress }}
{{- if .enabled }}
{{- $name := include "synthmill.name" $ }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "synthmill.metadata" (list $ "api") | nindent 2 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tls }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ .tlsSecret | default (printf "%s-tls" $name) | quote }}
  {{- end }}
  rules:
    - host: {{ required "ingress.host is needed for an Ingress" .host | quote }}
      http:
        paths:
          {{- /* Not /metrics, which needs no key. */}}
          {{- range $path, $type := dict "/" "Exact" "/v1" "Prefix" "/web" "Prefix" }}
          - path: {{ $path }}
            pathType: {{ $type }}
            backend:
              service:
                name: {{ $name }}-api
                port: { name: main }
          {{- end }}
{{- end }}
{{- end }}
