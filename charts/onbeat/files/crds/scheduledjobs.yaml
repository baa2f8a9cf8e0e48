# Generated from operator/onbeat/resources by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scheduledjobs.onbeat.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: onbeat.dev
  scope: Namespaced
  names:
    kind: ScheduledJob
    plural: scheduledjobs
    singular: scheduledjob
    categories:
    - onbeat
    shortNames:
    - sj
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Schedule
      type: string
      jsonPath: .status.schedule
    - name: Timezone
      type: string
      jsonPath: .spec.timeZone
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Last Result
      type: string
      jsonPath: .status.lastResult
    - name: Last Run
      type: date
      jsonPath: .status.lastScheduleTime
    - name: Next Run
      type: string
      jsonPath: .status.nextScheduleTime
    - name: Active
      type: integer
      jsonPath: .status.activeRuns
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: An action to run on a schedule. Every slot runs once, on time, or has a record of why not.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name:
                type: string
                maxLength: 63
          spec:
            properties:
              jobTemplate:
                type: object
                description: 'Action: a Kubernetes Job, written as in a CronJob. Here backoffLimit defaults to 0.'
                x-kubernetes-preserve-unknown-fields: true
              cronJobRef:
                properties:
                  name:
                    description: A CronJob in this namespace. Suspend it, so that only onbeat starts its Jobs.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                description: 'Action: a Kubernetes Job from the template of a suspended CronJob. Here too backoffLimit defaults
                  to 0.'
              http:
                properties:
                  url:
                    maxLength: 8192
                    type: string
                    description: The address. Its path and query may hold $(ONBEAT_…) references, which are percent-encoded.
                  urlFrom:
                    properties:
                      secretKeyRef:
                        properties:
                          name:
                            description: The name of the object, in the job's namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key to read.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: A key of a Secret. It is read when needed, and follows rotation.
                    required:
                    - secretKeyRef
                    type: object
                    description: The address, from a Secret.
                  method:
                    enum:
                    - GET
                    - HEAD
                    - POST
                    - PUT
                    - PATCH
                    - DELETE
                    - OPTIONS
                    type: string
                    description: By default POST with a body, else GET.
                  headers:
                    items:
                      properties:
                        name:
                          description: The name.
                          maxLength: 253
                          pattern: ^[^=\s]+$
                          type: string
                        value:
                          type: string
                          description: The value. It may hold $(ONBEAT_…) references.
                        valueFrom:
                          properties:
                            secretKeyRef:
                              properties:
                                name:
                                  description: The name of the object, in the job's namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                key:
                                  description: The key to read.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret. Its value is masked in captured output.
                            configMapKeyRef:
                              properties:
                                name:
                                  description: The name of the object, in the job's namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                key:
                                  description: The key to read.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a ConfigMap.
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: '(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) == 1'
                          description: Where to read the value.
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of value and valueFrom
                        rule: '(has(self.value) ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) <= 1'
                      - fieldPath: .name
                        message: use letters, digits and dashes only, with no colon
                        rule: '!has(self.name) || self.name.matches("^[-!#$%&''*+.^_`|~0-9A-Za-z]+$")'
                    maxItems: 64
                    type: array
                    description: Headers, written like a pod's env.
                  body:
                    maxLength: 262144
                    type: string
                    description: The body, sent as it is.
                  json:
                    description: The body, sent as JSON. Its strings may hold $(ONBEAT_…) references.
                    x-kubernetes-preserve-unknown-fields: true
                  successCodes:
                    items:
                      maximum: 599
                      minimum: 100
                      type: integer
                    maxItems: 100
                    minItems: 1
                    type: array
                    description: The status codes that mean success. By default 200 to 299.
                  caBundle:
                    maxLength: 262144
                    type: string
                    description: PEM certificates to trust instead of the system's.
                type: object
                x-kubernetes-validations:
                - message: set exactly one of url and urlFrom
                  rule: '(has(self.url) ? 1 : 0) + (has(self.urlFrom) ? 1 : 0) == 1'
                - fieldPath: .url
                  message: must start with http:// or https:// and name a host
                  rule: '!has(self.url) || self.url.matches("(?i)^https?://[^/?#]")'
                - fieldPath: .url
                  message: '$(ONBEAT_…) can''t be used here, where a value would not stay data: move it to the path or the
                    query'
                  rule: '!has(self.url) || !self.url.matches("^[^/]*//[^/?#]*[$][(]ONBEAT_")'
                - fieldPath: .body
                  message: '$(ONBEAT_…) can''t be used here, where a value would not stay data: use json instead of body'
                  rule: '!has(self.body) || !self.body.matches("(^|[^$])[$][(]ONBEAT_[A-Za-z0-9_]*[)]")'
                description: 'Action: an HTTP request, sent by the executor.'
              sql:
                properties:
                  connection:
                    properties:
                      secretKeyRef:
                        properties:
                          name:
                            description: The name of the object, in the job's namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key to read.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: A key of a Secret. It is read when needed, and follows rotation.
                    required:
                    - secretKeyRef
                    type: object
                    description: The URI of your Postgres database, from a Secret.
                  statement:
                    description: What to run, as `psql -c` would.
                    maxLength: 262144
                    minLength: 1
                    type: string
                  params:
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                    description: The values of $1, $2 and so on. They may hold $(ONBEAT_…) references.
                  exactlyOnce:
                    default: false
                    description: Insert the idempotency key in a ledger table in that database, in one transaction with the
                      statement, so that a second attempt changes nothing.
                    type: boolean
                required:
                - connection
                - statement
                type: object
                x-kubernetes-validations:
                - fieldPath: .statement
                  message: '$(ONBEAT_…) can''t be used here, where a value would not stay data: write $1 and put the reference
                    in params'
                  rule: '!has(self.statement) || !self.statement.matches("(^|[^$])[$][(]ONBEAT_[A-Za-z0-9_]*[)]")'
                description: 'Action: a statement on your Postgres database.'
              exec:
                properties:
                  command:
                    description: The program and its arguments, run in the pool's image with no shell. An argument may be
                      one whole $(ONBEAT_…) reference.
                    items:
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                  env:
                    items:
                      properties:
                        name:
                          description: The name.
                          maxLength: 253
                          pattern: ^[^=\s]+$
                          type: string
                        value:
                          type: string
                          description: The value. It may hold $(ONBEAT_…) references.
                        valueFrom:
                          properties:
                            secretKeyRef:
                              properties:
                                name:
                                  description: The name of the object, in the job's namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                key:
                                  description: The key to read.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret. Its value is masked in captured output.
                            configMapKeyRef:
                              properties:
                                name:
                                  description: The name of the object, in the job's namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                key:
                                  description: The key to read.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a ConfigMap.
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: '(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) == 1'
                          description: Where to read the value.
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of value and valueFrom
                        rule: '(has(self.value) ? 1 : 0) + (has(self.valueFrom) ? 1 : 0) <= 1'
                    maxItems: 256
                    type: array
                    description: Variables to add to a clean environment.
                required:
                - command
                type: object
                x-kubernetes-validations:
                - fieldPath: .command
                  message: must start with a program
                  rule: size(self.command[0]) > 0
                description: 'Action: a program in the pool''s image.'
              python:
                properties:
                  function:
                    description: A function in the pool's image, as module:name. It gets a context and returns JSON.
                    maxLength: 512
                    pattern: ^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_.]*$
                    type: string
                  kwargs:
                    type: object
                    description: Its keyword arguments. Their strings may hold $(ONBEAT_…) references.
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - function
                type: object
                description: 'Action: a Python function in the pool''s image.'
              retry:
                properties:
                  maxAttempts:
                    default: 1
                    description: How many attempts may fail before the run does.
                    maximum: 1000
                    minimum: 1
                    type: integer
                  backoff:
                    default: 10s
                    description: The wait after the first failure. It doubles after each, and is randomised.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                      rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                        <= duration('87600h')
                  maxBackoff:
                    default: 10m
                    description: The longest wait. It caps the first too, so raise it with a long backoff.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                      rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                        <= duration('87600h')
                type: object
                default: {}
                description: What follows a failed attempt.
              timeout:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                  rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                    <= duration('87600h')
                description: How long an attempt may take. By default 1m for http, else no limit.
              startTimeout:
                default: 15m
                description: How long a Kubernetes Job may take to start its first container.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                  rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                    <= duration('87600h')
              recoveryPolicy:
                default: Fail
                description: 'For an attempt that its executor''s death or drain cut short: Fail ends the run as Lost, Rerun
                  tries again, until the third loss. Losses don''t count against retry.'
                enum:
                - Fail
                - Rerun
                type: string
              recoveryTimeout:
                default: 5m
                description: How long a silent executor keeps an attempt whose timeout does not end sooner.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                  rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                    <= duration('87600h')
              forEach:
                properties:
                  items:
                    items:
                      maxLength: 1024
                      x-kubernetes-int-or-string: true
                    maxItems: 10000
                    type: array
                    description: The items.
                  count:
                    maximum: 10000
                    minimum: 0
                    type: integer
                    description: Makes the items 0, 1, … up to one less than this.
                  itemsFrom:
                    properties:
                      sql:
                        properties:
                          connection:
                            properties:
                              secretKeyRef:
                                properties:
                                  name:
                                    description: The name of the object, in the job's namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  key:
                                    description: The key to read.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - name
                                - key
                                type: object
                                description: A key of a Secret. It is read when needed, and follows rotation.
                            required:
                            - secretKeyRef
                            type: object
                            description: The URI of your Postgres database, from a Secret.
                          statement:
                            description: What to run, as `psql -c` would.
                            maxLength: 262144
                            minLength: 1
                            type: string
                          params:
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 100
                            type: array
                            description: The values of $1, $2 and so on. They may hold $(ONBEAT_…) references.
                        required:
                        - connection
                        - statement
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .statement
                          message: '$(ONBEAT_…) can''t be used here, where a value would not stay data: write $1 and put the
                            reference in params'
                          rule: '!has(self.statement) || !self.statement.matches("(^|[^$])[$][(]ONBEAT_[A-Za-z0-9_]*[)]")'
                        description: A query with one column. Each distinct value is an item, up to 10,000.
                    required:
                    - sql
                    type: object
                    description: Where to find the items, once a run.
                  parallelism:
                    default: 1
                    description: How many items of a run may be under way at once.
                    maximum: 10000
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set exactly one of items, count and itemsFrom
                  rule: '(has(self.items) ? 1 : 0) + (has(self.count) ? 1 : 0) + (has(self.itemsFrom) ? 1 : 0) == 1'
                description: Does the action once for each item. The run fails if an item does.
              passResult:
                default: false
                description: Give the last successful result to the next run, as ONBEAT_PREVIOUS_RESULT.
                type: boolean
              captureOutput:
                default: true
                description: Keep the last 16 KiB of each attempt's output, with Secrets masked.
                type: boolean
              successfulJobsHistoryLimit:
                default: 3
                description: How many Kubernetes Jobs that succeeded are kept.
                minimum: 0
                type: integer
              failedJobsHistoryLimit:
                default: 1
                description: How many Kubernetes Jobs that failed are kept.
                minimum: 0
                type: integer
              schedule:
                maxLength: 512
                minLength: 1
                type: string
                description: Cron with 5 fields (Unix) or with 6 or 7 (Quartz, seconds first); @daily and the like; @every
                  90s; @at 2030-01-01T00:00:00Z; or @manual.
              schedules:
                items:
                  maxLength: 512
                  minLength: 1
                  type: string
                maxItems: 32
                minItems: 1
                type: array
                description: Several schedules. Slots that coincide run once.
              timeZone:
                default: UTC
                description: The IANA time zone in which the schedule is read.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: must be an IANA time zone such as Europe/Berlin
                  rule: self.matches('^[A-Z]') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
              startTime:
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: the earliest is 1970-01-01T00:00:00Z
                  rule: self >= timestamp('1970-01-01T00:00:00Z')
                description: No slot lies before this. @every counts from it.
              endTime:
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: the earliest is 1970-01-01T00:00:00Z
                  rule: self >= timestamp('1970-01-01T00:00:00Z')
                description: No slot lies after this.
              maxRuns:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: The schedule ends after this many scheduled runs.
              fixedDelay:
                default: false
                description: A single @every counts from the end of the previous scheduled run.
                type: boolean
              jitter:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                  rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                    <= duration('87600h')
                description: Each slot is due later by a fixed offset below this, hashed from namespace and name.
              excludeCalendars:
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 16
                type: array
                description: Calendars whose times are skipped.
              suspend:
                default: false
                description: Slots pass as Skipped and pending runs wait. Requests still run.
                type: boolean
              after:
                properties:
                  jobName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: The ScheduledJob to follow.
                  selector:
                    properties:
                      matchLabels:
                        type: object
                        description: Labels that a job must have.
                        additionalProperties:
                          type: string
                      matchExpressions:
                        items:
                          properties:
                            key:
                              description: The label.
                              maxLength: 317
                              type: string
                            operator:
                              description: How the label relates to the values.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              maxItems: 100
                              type: array
                              description: The values, for In and NotIn.
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .values
                            message: In and NotIn need values; Exists and DoesNotExist take none
                            rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                        maxItems: 32
                        type: array
                        description: Conditions that its labels must meet.
                    type: object
                    description: The ScheduledJobs to follow, by label. An empty selector follows all.
                  outcomes:
                    default:
                    - Succeeded
                    description: The ends that start a run. Failed includes Lost.
                    items:
                      enum:
                      - Succeeded
                      - Failed
                      - Missed
                      type: string
                    maxItems: 3
                    minItems: 1
                    type: array
                type: object
                x-kubernetes-validations:
                - message: set exactly one of jobName and selector
                  rule: '(has(self.jobName) ? 1 : 0) + (has(self.selector) ? 1 : 0) == 1'
                description: Run once for each run of other jobs that ends in a given way.
              misfirePolicy:
                default: RunOnce
                description: Of the slots found due, RunOnce runs the newest, Skip runs the newest only if under 60 s late,
                  and RunAll runs each, oldest first. The rest are Missed.
                enum:
                - RunOnce
                - Skip
                - RunAll
                type: string
              startingDeadlineSeconds:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: A scheduled run not started this late is Missed. Replaces Skip's 60 s.
              concurrencyPolicy:
                enum:
                - Allow
                - Forbid
                - Queue
                - Replace
                type: string
                description: At concurrencyLimit, Forbid skips the slot, Queue waits, and Replace stops the oldest run. Allow
                  has no limit. By default Forbid, or Queue under RunAll.
              concurrencyLimit:
                default: 1
                description: How many runs may be unfinished, across all executors.
                maximum: 100000
                minimum: 1
                type: integer
              queueLimit:
                default: 1000
                description: The most scheduled runs pending. Past it the oldest are Missed; RunAll waits instead.
                maximum: 100000
                minimum: 1
                type: integer
              concurrencyGroupName:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: A ConcurrencyGroup to wait for.
              priority:
                default: 0
                description: Of the runs that wait, those of higher priority start first.
                maximum: 1000000000
                minimum: -1000000000
                type: integer
              expectSuccessWithin:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s or 1h30m, up to 87600h; the largest unit is h
                  rule: self.matches('^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self)
                    <= duration('87600h')
                description: After this long without a success, the job is Overdue.
              runHistoryLimit:
                default: 200
                description: How many finished runs are kept, besides 1,000 dead letters. Totals are never pruned.
                maximum: 100000
                minimum: 1
                type: integer
              executorPoolName:
                default: default
                description: The ExecutorPool that runs this job.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
            type: object
            x-kubernetes-validations:
            - message: set exactly one of jobTemplate, cronJobRef, http, sql, exec and python
              rule: '(has(self.jobTemplate) ? 1 : 0) + (has(self.cronJobRef) ? 1 : 0) + (has(self.http) ? 1 : 0) + (has(self.sql)
                ? 1 : 0) + (has(self.exec) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1'
            - fieldPath: .timeout
              message: must be at least 1ms
              rule: '!has(self.timeout) || !self.timeout.matches(''^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$'')
                || duration(self.timeout) >= duration(''1ms'')'
            - fieldPath: .startTimeout
              message: must be at least 1s
              rule: '!has(self.startTimeout) || !self.startTimeout.matches(''^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$'')
                || duration(self.startTimeout) >= duration(''1s'')'
            - fieldPath: .recoveryTimeout
              message: must be at least 5s
              rule: '!has(self.recoveryTimeout) || !self.recoveryTimeout.matches(''^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$'')
                || duration(self.recoveryTimeout) >= duration(''5s'')'
            - message: set at most one of schedule and schedules
              rule: '(has(self.schedule) ? 1 : 0) + (has(self.schedules) ? 1 : 0) <= 1'
            - fieldPath: .expectSuccessWithin
              message: must be at least 1s
              rule: '!has(self.expectSuccessWithin) || !self.expectSuccessWithin.matches(''^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$'')
                || duration(self.expectSuccessWithin) >= duration(''1s'')'
            - fieldPath: .schedule
              message: is required unless schedules or after is set; use @manual for a job that runs only on request
              rule: has(self.schedule) || has(self.schedules) || has(self.after)
            - fieldPath: .fixedDelay
              message: needs a single schedule of the form @every 90s
              rule: '!self.fixedDelay || (has(self.schedule) ? self.schedule.matches(''(?i)@every'') : has(self.schedules)
                && size(self.schedules) == 1 && self.schedules[0].matches(''(?i)@every''))'
            - fieldPath: .endTime
              message: must be later than startTime
              rule: '!has(self.startTime) || !has(self.endTime) || self.endTime > self.startTime'
            - fieldPath: .concurrencyPolicy
              message: 'misfirePolicy RunAll drops no slot, but Forbid and Replace do: use Queue or Allow'
              rule: self.misfirePolicy != 'RunAll' || !has(self.concurrencyPolicy) || self.concurrencyPolicy in ['Queue',
                'Allow']
            - fieldPath: .passResult
              message: 'needs one run at a time: keep concurrencyLimit at 1, and use neither Allow nor forEach'
              rule: '!self.passResult || (self.concurrencyLimit == 1 && !has(self.forEach) && (!has(self.concurrencyPolicy)
                || self.concurrencyPolicy != ''Allow''))'
            description: What is wanted.
          status:
            properties:
              observedGeneration:
                default: -1
                description: The generation that the operator has last handled.
                type: integer
              conditions:
                items:
                  properties:
                    type:
                      description: Ready or Stalled; on a ScheduledJob also LastRunSucceeded and Overdue.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation that this describes.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                description: Ready and Stalled follow kstatus.
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              schedule:
                type: string
                description: What starts the job, for `kubectl get`.
              nextScheduleTime:
                format: date-time
                type: string
                description: The next slot that will run.
              lastScheduleTime:
                format: date-time
                type: string
                description: The last slot that got a run.
              lastSuccessfulTime:
                format: date-time
                type: string
                description: When a run last succeeded.
              lastResult:
                type: string
                description: The phase of the last run that ended after starting.
              lastRunRequest:
                type: string
                description: The last value of onbeat.dev/run-requested that got its run.
              activeRuns:
                type: integer
                description: How many runs are under way.
              recentRuns:
                items:
                  properties:
                    id:
                      description: The run, as `onbeat runs` and `onbeat logs` know it.
                      type: integer
                    scheduledTime:
                      description: Its slot, or when it was requested.
                      format: date-time
                      type: string
                    phase:
                      description: Pending, Running, Succeeded, Failed, Lost, Cancelled, Skipped or Missed.
                      type: string
                    reason:
                      type: string
                      description: Why it is in that phase, in one word.
                    message:
                      type: string
                      description: Why, in more words.
                    count:
                      type: integer
                      description: How many slots the record covers, if more than one.
                    startTime:
                      format: date-time
                      type: string
                      description: When its last attempt started.
                    completionTime:
                      format: date-time
                      type: string
                      description: When it ended.
                  required:
                  - id
                  - scheduledTime
                  - phase
                  type: object
                type: array
                description: The last five runs, newest first.
              totals:
                type: object
                description: How many runs ended in each final phase.
                additionalProperties:
                  type: integer
            type: object
            description: What the operator last saw.
            default:
              observedGeneration: -1
