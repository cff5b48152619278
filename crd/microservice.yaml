apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: microservices.platform.example.io
spec:
  group: platform.example.io
  scope: Namespaced
  names:
    plural: microservices
    singular: microservice
    kind: Microservice
    shortNames:
      - ms
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Image
          type: string
          jsonPath: .spec.image
        - name: Port
          type: integer
          jsonPath: .spec.port
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: URL
          type: string
          priority: 1
          jsonPath: .status.url
        - name: Message
          type: string
          priority: 1
          jsonPath: .status.conditions[?(@.type=="Ready")].message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A container that serves one port. The platform runs it and gives it an address in the cluster.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                # The name becomes a Service's, which is stricter than a custom resource's.
                name:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
            spec:
              description: What to run.
              type: object
              required:
                - image
                - port
              properties:
                image:
                  description: The container image to run, with its tag or digest.
                  type: string
                  minLength: 1
                  example: registry.example.com/todo/todo-api:0.1.0
                port:
                  description: The TCP port that the container listens on. Other services reach it on the same port.
                  type: integer
                  minimum: 1
                  maximum: 65535
                  example: 8080
                env:
                  description: Environment variables for the container, such as a database's address. Each value arrives exactly as it is written. They are stored in Git, so passwords and tokens belong in the secret variables.
                  title: Variables
                  type: object
                  maxProperties: 200
                  additionalProperties:
                    type: string
                    maxLength: 32768
                secretEnv:
                  description: Environment variables whose values are kept out of Git, such as passwords. Each one is read from a Secret in the service's namespace when the container starts.
                  title: Secret variables
                  type: object
                  maxProperties: 200
                  additionalProperties:
                    type: object
                    required:
                      - name
                      - key
                    properties:
                      name:
                        description: The name of the Secret.
                        title: Secret
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        example: database
                      key:
                        description: Which of the Secret's values to use.
                        type: string
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        example: password
                size:
                  description: How much CPU and memory it gets, and how many copies of it run. The platform team decides what each size means.
                  type: string
                  enum:
                    - small
                    - medium
                    - large
                healthPath:
                  description: A path, starting with /, that answers HTTP 200 when it is ready for requests. Without one, an open port counts as ready.
                  type: string
                  maxLength: 256
                  pattern: ^/[!-~]*$
                  example: /healthz
                host:
                  description: A public name in lowercase, under a domain that the platform allows. Without one, only the cluster can reach it.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  example: todo.apps.example.com
            status:
              description: What the operator last saw.
              type: object
              # Tools that follow kstatus would read an absent status as healthy.
              default:
                observedGeneration: -1
              properties:
                phase:
                  description: Progressing, Ready or Failed. The conditions say why.
                  type: string
                observedGeneration:
                  description: The generation that this status is about, or -1 until the operator has seen the service.
                  type: integer
                  format: int64
                managedResources:
                  description: The objects that the operator keeps for this service, in its namespace.
                  type: object
                  properties:
                    deployment:
                      description: The Deployment's name.
                      type: string
                    service:
                      description: The Service's name.
                      type: string
                    podDisruptionBudget:
                      description: The PodDisruptionBudget's name, if several replicas run.
                      type: string
                    horizontalPodAutoscaler:
                      description: The HorizontalPodAutoscaler's name, if the size has a range of replicas.
                      type: string
                    ingress:
                      description: The Ingress's name, if one serves the host.
                      type: string
                    httpRoute:
                      description: The HTTPRoute's name, if one serves the host.
                      type: string
                url:
                  description: The public address, once the operator has routed the host to the service.
                  type: string
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                        maxLength: 316
                      status:
                        description: Whether it holds.
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        description: The cause, as one CamelCase word for programs.
                        type: string
                        maxLength: 1024
                      message:
                        description: The cause, for people.
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        description: The generation that the condition is about.
                        type: integer
                        format: int64
                        minimum: 0
                      lastTransitionTime:
                        description: When its status last changed.
                        type: string
                        format: date-time
