{{- $postgres := .Values.postgres -}}
{{- if not $postgres.existingSecret -}}
{{- $this := list . "postgres" -}}
{{- $name := printf "%s-postgres" (include "synthmill.name" .) -}}
{{- $password := include "synthmill.password" $this -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
  annotations:
    {{- /* The volume outlives the release, and would be of no use without it. */}}
    helm.sh/resource-policy: keep
data:
  password: {{ b64enc $password }}
  url: {{ printf "postgresql://synthmill:%s@%s/synthmill" $password $name | b64enc }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "synthmill.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels:
      {{- include "synthmill.selector" $this | nindent 6 }}
  template:
    {{- include "synthmill.pod" (list . "postgres" $postgres 999) | nindent 4 }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: postgres
          image: {{ quote $postgres.image }}
          {{- include "synthmill.confinedContainer" . | nindent 10 }}
          args: [postgres, -c, max_connections=200]
          env:
            - { name: POSTGRES_USER, value: synthmill }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: {{ $name }}, key: password }
            {{- /* It must own the folder, and find no lost+found in it. */}}
            - { name: PGDATA, value: /var/lib/postgresql/data/synthmill }
          ports:
            - { name: main, containerPort: 5432 }
          {{- /* No liveness probe, which could cut a recovery short. */}}
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, synthmill]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          resources:
            {{- toYaml $postgres.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - { name: socket, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - name: shm
          emptyDir: { medium: Memory, sizeLimit: 256Mi }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $postgres.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $postgres.storage }}
---
{{ include "synthmill.service" (list . "postgres" 5432) }}
{{- end }}
