{{- $redis := .Values.redis -}}
{{- if not $redis.existingSecret -}}
{{- $this := list . "redis" -}}
{{- $name := printf "%s-redis" (include "synthmill.name" .) -}}
{{- $password := include "synthmill.password" $this -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
data:
  password: {{ b64enc $password }}
  url: {{ printf "redis://:%s@%s/0" $password $name | b64enc }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
spec:
  replicas: 1
  {{- /* Two at once would each have some of the workers. */}}
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "synthmill.selector" $this | nindent 6 }}
  template:
    {{- include "synthmill.pod" (list . "redis" $redis 999) | nindent 4 }}
      containers:
        - name: redis
          image: {{ quote $redis.image }}
          {{- include "synthmill.confinedContainer" . | nindent 10 }}
          args: [redis-server, --save, "", --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: {{ $name }}, key: password }
          ports:
            - { name: main, containerPort: 6379 }
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            exec:
              command: [redis-cli, -e, ping]
            timeoutSeconds: 5
          resources:
            {{- toYaml $redis.resources | nindent 12 }}
---
{{ include "synthmill.service" (list . "redis" 6379) }}
{{- end }}
