apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "synthmill.metadata" (list . "pods") | nindent 2 }}
automountServiceAccountToken: false
