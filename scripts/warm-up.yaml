# The build validates these, so that the code for the usual manifests is compiled beforehand. See lib/cli/precompiled.ts.
apiVersion: platform.example.io/v1alpha1
kind: Microservice
metadata: { name: web, labels: { app: "web" } }
spec:
  image: example.com/web:1
  port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: example.com/web:1
          env:
            - name: MODE
              value: fast
          ports:
            - containerPort: 80
          resources:
            requests:
              cpu: 100m
            limits:
              cpu: 1
          readinessProbe:
            httpGet:
              port: 80
          volumeMounts:
            - name: settings
              mountPath: /etc/web
      volumes:
        - name: settings
          configMap:
            name: web
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
    - port: 80
