image:
  # Where you pushed the images. The policy server's tag has -policies after it.
  repository: synthmill
  tag: "" # The chart's appVersion if empty.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets.

# Further flags of `synthmill serve` and `worker`, such as {keep-days: 30, max-timeout: 60}.
settings: {}
# For every Synthmill container: a database's CA certificate, say, or your own weights.
volumes: []
volumeMounts: []
# "::" in an IPv6 cluster.
listenAddress: 0.0.0.0
# False where the platform picks each pod's user and group, as OpenShift does.
setUserIds: true

api:
  replicas: 2
  # A stopping pod takes requests for so long, while traffic moves away from it.
  drainSeconds: 10
  # Then it has so long to finish them. This outlasts the longest task that the API allows.
  graceSeconds: 630
  # For uploads that are under way.
  uploadSpace: 8Gi
  service:
    type: ClusterIP # It speaks plain HTTP. To expose it, prefer the Ingress.
    port: 8000
    annotations: {}
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}

worker:
  replicas: 2 # Unless autoscaling is on.
  concurrency: 1 # Search processes in each.
  reserve: 1 # Further processes, for /v1/solve only.
  memory: 1024 # The most megabytes for one search.
  # If empty: a core for each of `concurrency`, and a memory limit that fits all the processes.
  resources: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  # Needs KEDA, and monitoring.serviceMonitor.
  autoscaling:
    enabled: false
    prometheusUrl: ""
    minReplicas: 1
    maxReplicas: 20
    tasksPerWorker: 100 # A worker for each so many waiting tasks.
    # If Prometheus needs them: {authModes: bearer}, and the name of a TriggerAuthentication.
    triggerMetadata: {}
    authenticationRef: ""

# The networks on Ray Serve. It pays with GPUs, or if workers lack the cores.
policies:
  enabled: false
  routing: quicker # Each call goes where it is quicker. With `server`, all go to this server.
  # A Secret with the token that workers send to it. If empty, the chart makes a random one.
  existingSecret: ""
  existingSecretKey: token
  replicas: 1 # Pods, each with a Ray of its own.
  processes: 1 # That run the models, in each pod or on your cluster.
  gpus: 0 # For each pod. Its processes share them. They need NVIDIA's driver 580 or later.
  gpuResource: nvidia.com/gpu
  runtimeClassName: ""
  # If empty: a core and 2 GiB for each process, and a little for Ray.
  resources: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  # A Ray cluster that you run. One small pod then keeps the models deployed on it.
  ray:
    address: "" # ray://HOST:10001
    servePort: 8000 # Where its Ray Serve listens, on that host.
    gpuShare: null # Of a GPU, for each process. By default they share those that it has.
    tokenSecret: "" # A Secret with Ray's own token for that cluster.
    tokenSecretKey: auth_token

# With no existingSecret, the chart runs one Postgres and one Redis. They are for a trial.
postgres:
  existingSecret: "" # It has postgresql://USER:PASSWORD@HOST/NAME.
  existingSecretKey: url
  image: postgres:17-trixie
  # Kubernetes lets no upgrade change these two. To grow the volume, edit its claim.
  storage: 10Gi
  storageClass: ""
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}

redis:
  existingSecret: "" # It has redis://:PASSWORD@HOST:PORT/NUMBER.
  existingSecretKey: url
  image: redis:7.4
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 1Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}

networkPolicy:
  enabled: true
  # Peers, as in a NetworkPolicy's `from`. If empty, anything may reach the API, which needs keys.
  apiFrom: []
  metricsFrom:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus

ingress:
  enabled: false
  host: ""
  className: ""
  # Your controller may need them to allow large uploads and slow answers.
  annotations: {}
  tls: true # False only if something else provides TLS: API keys travel in a header.
  tlsSecret: "" # If empty, synthmill-tls for a release named synthmill, or RELEASE-synthmill-tls.

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  interval: 15s
  labels: {} # By which your Prometheus selects them, such as {release: kube-prometheus-stack}.
  # A ConfigMap for Grafana's sidecar. One release's is enough for all.
  dashboards: false
  dashboardLabels:
    grafana_dashboard: "1"
