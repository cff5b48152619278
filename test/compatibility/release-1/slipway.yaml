# Uses every key that release 1 knows.
version: 1
crds: [crds, ./vendor/crds/]
policies: [policies]
kinds:
  - crd: microservices.platform.example.io
  - crd: databases.platform.example.io
    version: v1alpha1
    title: SQL database
    description: A managed database.
    titles: {spec.storageGiB: Storage (GiB)}
    order: [spec.engine, spec.size]
    first: [spec.storageGiB]
    images: [spec.exporter.image]
    presets:
      - name: Production
        description: With a standby.
        values: {spec: {size: medium, highAvailability: true}}
    promote: [spec.users]
    health: 'has(object.status) && object.status.phase == "Up" ? "ready" : "progressing"'
environments:
  - &dev
    name: dev
    path: apps/*/overlays/dev
    namespaces: ["*-dev", tools]
    reviewers: [reviewer, platform/approvers]
    labels: [gitops]
  - <<: *dev
    name: prod
    path: ./clusters/prod/
    recurse: true
    cluster: production
    namespaces: ["*-prod"]
    substitution: true
  - {name: lab, path: .}
