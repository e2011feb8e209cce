apiVersion: 1
providers:
  - { name: Belfry, type: file, options: { path: /etc/grafana/dashboards } }
