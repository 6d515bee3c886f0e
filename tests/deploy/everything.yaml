# Every switch on, but those that rule each other out: see external.yaml.
image:
  pullSecrets: [registry]
settings: { keep-days: 30, max-job: 4000000, log-level: info, policy-patience: 10 }
volumes:
  - { name: extra, emptyDir: {} }
volumeMounts:
  - { name: extra, mountPath: /extra }
api:
  replicas: 1
  drainSeconds: 0
  service: { port: 80, annotations: { note: "a: b" } }
  podAnnotations: { note: "a: b" }
worker:
  concurrency: 2
  nodeSelector: { kubernetes.io/os: linux }
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference:
            matchExpressions: [{ key: spot, operator: Exists }]
  autoscaling:
    enabled: true
    prometheusUrl: http://prometheus:9090
    triggerMetadata: { authModes: bearer }
    authenticationRef: prometheus
policies:
  enabled: true
  routing: server
  gpus: 1
  runtimeClassName: nvidia
  nodeSelector: { gpu: "true" }
  tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
postgres:
  storageClass: fast
networkPolicy:
  apiFrom:
    - podSelector:
        matchLabels: { app: client }
ingress:
  enabled: true
  host: synthmill.example.com
  className: any
monitoring:
  serviceMonitor: true
  prometheusRule: true
  dashboards: true
  interval: 1s
  labels: { release: monitoring }
