apiVersion: 1
providers:
  - name: synthmill
    type: file
    options:
      path: /etc/dashboards
