# The operator runs Postgres, Redis and Ray.
api: { replicas: 1, drainSeconds: 0 }
worker: { replicas: 1 }
settings: { policy-patience: 10 }
postgres: { existingSecret: stores, existingSecretKey: postgres }
redis: { existingSecret: stores, existingSecretKey: redis }
policies:
  enabled: true
  routing: server
  ray: { address: "ray://head:10001", servePort: 8020, gpuShare: 0, tokenSecret: stores }
