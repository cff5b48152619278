# Validated against the saved schemas: a valid and an invalid resource, of a native kind and of a custom one.
apiVersion: v1
kind: ConfigMap
metadata: {name: valid, namespace: todo}
data: {level: debug}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: invalid, namespace: todo}
immutable: sometimes
dta: {level: debug}
---
apiVersion: platform.example.io/v1alpha1
kind: Database
metadata: {name: valid, namespace: todo}
spec: {engine: postgres}
---
apiVersion: platform.example.io/v1alpha1
kind: Database
metadata: {name: invalid, namespace: todo}
spec: {engine: paper}
