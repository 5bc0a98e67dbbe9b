openapi: 3.1.0
info:
  title: Stockade
  version: "1"
  summary: Runs and grades untrusted code in gVisor sandboxes.
  description: |
    The native API. The routes that follow Judge0 and Piston, and the web pages, are not part of it.

    A request's body is a JSON object in UTF-8. An unknown or repeated field is refused at any depth.
    In a job or a suite, `null` counts as absent, except in `returns`. Lengths count bytes. Each caller
    also has the lower limits that `GET /v1/me` reports. Later versions may add fields to answers.
  license: {name: MIT, identifier: MIT}
servers:
  - {url: /, description: The broker that serves this file}
security:
  - key: []
tags:
  - {name: jobs, description: Running and grading programs.}
  - {name: storage, description: Tests and large data that are stored once.}
  - {name: examples, description: Published jobs that any caller may run.}
  - {name: challenges, description: "Tests made from a trusted function. A request waits 30 s by default."}
  - {name: callers, description: "Keys, allowances and live settings."}
  - {name: fleet, description: The state of the service.}

paths:
  /v1/jobs:
    post:
      operationId: submitJob
      tags: [jobs]
      summary: Submit a job
      security: [{key: []}, {}]
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Job"}
            example:
              language: python
              source: print(int(input()) * 2)
              tests: [{id: t1, stdin: "21\n", expected: "42\n"}]
      responses:
        "200": {$ref: "#/components/responses/Ended"}
        "202": {$ref: "#/components/responses/Accepted"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Wait"
    get:
      operationId: getJob
      tags: [jobs]
      summary: Read a job, or wait for its end
      security: [{key: []}, {}]
      responses:
        "200": {$ref: "#/components/responses/SoFar"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a job
      description: Cancelling a job that has ended changes nothing.
      security: [{key: []}, {}]
      responses:
        "200": {$ref: "#/components/responses/SoFar"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/jobs/{id}/events:
    get:
      operationId: streamJob
      tags: [jobs]
      summary: Follow a job with server-sent events
      security: [{key: []}, {}]
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses:
        "200":
          description: >-
            `state` comes first and at each change, and `test` once for each settled test. `done` or
            `error` ends the stream. `x-events` gives the schema of each event's data.
          content:
            text/event-stream:
              schema: {type: string}
              x-events:
                state:
                  type: object
                  additionalProperties: false
                  required: [id, state, message]
                  properties:
                    id: {type: string}
                    state: {$ref: "#/components/schemas/State"}
                    message: {$ref: "#/components/schemas/TextOrNull"}
                test: {$ref: "#/components/schemas/TestResult"}
                done: {$ref: "#/components/schemas/Result"}
                error: {$ref: "#/components/schemas/Error"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/batches:
    post:
      operationId: submitBatch
      tags: [jobs]
      summary: Submit many jobs
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [jobs]
              properties:
                jobs: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Job"}}
      responses:
        "202":
          description: Each entry was admitted or refused by itself, in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/NewBatch"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/batches/{id}:
    get:
      operationId: getBatch
      tags: [jobs]
      summary: Read a batch's progress
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses:
        "200":
          description: The state of each job.
          content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}

  /v1/blobs:
    post:
      operationId: uploadBlob
      tags: [storage]
      summary: Upload a blob, or one chunk of it
      description: >-
        Without parameters the body is a whole blob of at most 1 MiB. With them it is a chunk of
        exactly 1 MiB, or all that is left. Chunks go in order, and may be repeated.
      parameters:
        - {name: sha256, in: query, description: Of the whole blob., schema: {$ref: "#/components/schemas/Sha256"}}
        - {name: size, in: query, description: Of the whole blob., schema: {type: integer, minimum: 1}}
        - {name: offset, in: query, description: Of this chunk., schema: {$ref: "#/components/schemas/Count"}}
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "200": {$ref: "#/components/responses/Blob"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      operationId: listBlobs
      tags: [storage]
      summary: List the caller's blobs
      parameters: [{$ref: "#/components/parameters/After"}]
      responses:
        "200":
          description: Up to 200 blobs.
          content: {application/json: {schema: {$ref: "#/components/schemas/BlobPage"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/blobs/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getBlob
      tags: [storage]
      summary: Read how much of a blob has arrived, and renew it
      responses:
        "200": {$ref: "#/components/responses/Blob"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteBlob
      tags: [storage]
      summary: Delete a blob
      responses:
        "204": {description: No new job or suite can name it.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/blobs/{id}/chunks/{number}:
    get:
      operationId: readBlobChunk
      tags: [storage]
      summary: Download one chunk of a blob
      parameters:
        - $ref: "#/components/parameters/Id"
        - {name: number, in: path, required: true, description: From 0., schema: {$ref: "#/components/schemas/Count"}}
      responses:
        "200":
          description: Up to 1 MiB.
          content: {application/octet-stream: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/suites:
    post:
      operationId: addSuite
      tags: [storage]
      summary: Store a suite of tests
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSuite"}}}
      responses:
        "201":
          description: The same suite from the same caller gets the same id.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [id, tests]
                properties:
                  id: {$ref: "#/components/schemas/Sha256"}
                  tests: {$ref: "#/components/schemas/Count"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      operationId: listSuites
      tags: [storage]
      summary: List the caller's suites
      parameters: [{$ref: "#/components/parameters/After"}]
      responses:
        "200":
          description: Up to 200 suites.
          content: {application/json: {schema: {$ref: "#/components/schemas/SuitePage"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/suites/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getSuite
      tags: [storage]
      summary: Read a suite (owner or admin)
      responses:
        "200":
          description: The whole suite, with its defaults filled in.
          content: {application/json: {schema: {$ref: "#/components/schemas/Suite"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteSuite
      tags: [storage]
      summary: Delete a suite (owner or admin)
      responses:
        "204": {description: No new job can name it.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}

  /v1/examples:
    post:
      operationId: publishExample
      tags: [examples]
      summary: Run a job once and publish it (service or admin)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewExample"}}}
      responses:
        "201": {$ref: "#/components/responses/ExampleCheck"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422":
          description: A field is wrong, or the job did not pass (`example_failed`, with its result).
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [error]
                properties:
                  error: {$ref: "#/components/schemas/Problem"}
                  result: {$ref: "#/components/schemas/Result"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      operationId: listExamples
      tags: [examples]
      summary: List a service's examples, or all of them for an admin
      parameters: [{$ref: "#/components/parameters/Offset"}]
      responses:
        "200":
          description: Up to 500 examples.
          content: {application/json: {schema: {$ref: "#/components/schemas/ExamplePage"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/examples/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getExample
      tags: [examples]
      summary: Read an example (owner or admin)
      responses:
        "200":
          description: The example, with its job and its last result.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Example"}], required: [job, result]}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteExample
      tags: [examples]
      summary: Delete an example (owner or admin)
      responses:
        "200":
          description: It is gone.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [id, deleted]
                properties: {id: {type: string}, deleted: {const: true}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/examples/{id}/run:
    post:
      operationId: runExample
      tags: [examples]
      summary: Run an example, edited or as it was published
      description: >-
        Waits 30 s by default. An unedited example with `cache` is answered from its stored result,
        at no charge.
      security: [{key: []}, {}]
      parameters:
        - $ref: "#/components/parameters/Id"
        - $ref: "#/components/parameters/Wait"
      requestBody:
        description: Fields that replace the example's. `null` removes one, and `stdin` replaces the tests.
        content:
          application/json:
            schema: {allOf: [{$ref: "#/components/schemas/JobFields"}], unevaluatedProperties: false}
      responses:
        "200": {$ref: "#/components/responses/Ended"}
        "202": {$ref: "#/components/responses/Accepted"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/examples/{id}/recheck:
    post:
      operationId: recheckExample
      tags: [examples]
      summary: Run an example again and store the result (owner or admin)
      parameters: [{$ref: "#/components/parameters/Id"}]
      responses:
        "200": {$ref: "#/components/responses/ExampleCheck"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}

  /v1/challenges/describe:
    post:
      operationId: describeChallenge
      tags: [challenges]
      summary: Read a TypeScript function's signature, and what may make it vary
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                source: {type: string}
                source_base64: {$ref: "#/components/schemas/Base64"}
                function: {$ref: "#/components/schemas/Name"}
      responses:
        "200":
          description: The work is done.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Description"}
        "202": {$ref: "#/components/responses/Working"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        "500": {$ref: "#/components/responses/JobFailed"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/challenges/make:
    post:
      operationId: makeChallenge
      tags: [challenges]
      summary: Freeze what a TypeScript function does on many calls
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                source: {type: string}
                source_base64: {$ref: "#/components/schemas/Base64"}
                function: {$ref: "#/components/schemas/Name"}
                seed: {type: integer, minimum: 0, maximum: 4294967295, default: 1}
                cases: {type: integer, minimum: 0, maximum: 1000, default: 100}
                numbers: {type: string, enum: [all, finite, integers, natural], default: all}
                inputs: {type: array, items: {$ref: "#/components/schemas/Values"}}
                suggestions: {type: array, items: {$ref: "#/components/schemas/Values"}}
                strengthen: {type: boolean}
                mutants: {type: integer, minimum: 1, maximum: 500, default: 100}
                limits: {$ref: "#/components/schemas/ChallengeLimits"}
      responses:
        "200":
          description: The work is done.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/MadeChallenge"}
        "202": {$ref: "#/components/responses/Working"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        "500": {$ref: "#/components/responses/JobFailed"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/challenges/grade:
    post:
      operationId: gradeChallenge
      tags: [challenges]
      summary: Grade a rewrite against a challenge
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [challenge]
              properties:
                source: {type: string}
                source_base64: {$ref: "#/components/schemas/Base64"}
                challenge: {$ref: "#/components/schemas/Challenge"}
                language: {type: string, enum: [typescript, javascript], default: typescript}
      responses:
        "200":
          description: The work is done.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Result"}], required: [function, passed, smallest_failure]}
        "202": {$ref: "#/components/responses/Working"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        "500": {$ref: "#/components/responses/JobFailed"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/challenges/mutate:
    post:
      operationId: mutateChallenge
      tags: [challenges]
      summary: Find changes to the original that a challenge does not notice
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [challenge]
              properties:
                source: {type: string}
                source_base64: {$ref: "#/components/schemas/Base64"}
                challenge: {$ref: "#/components/schemas/Challenge"}
                mutants: {type: integer, minimum: 1, maximum: 500, default: 100}
      responses:
        "200":
          description: The work is done.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Mutation"}
        "202": {$ref: "#/components/responses/Working"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        "500": {$ref: "#/components/responses/JobFailed"}
        default: {$ref: "#/components/responses/Refused"}

  /v1/explain:
    post:
      operationId: explainJob
      tags: [jobs]
      summary: Show the manifest that a job would get, and the rule that decides it
      description: Runs nothing, costs no allowance and sets off no fallback.
      security: [{key: []}, {}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Job"}
            example: {language: python, source: print(1)}
      responses:
        "200":
          description: The decision, whether or not it allows the job.
          content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/episodes:
    post:
      operationId: mintEpisode
      tags: [callers]
      summary: Mint a token that is narrower than the calling key
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                languages: {$ref: "#/components/schemas/EpisodeNames", description: By default all that the key may run.}
                datasets: {$ref: "#/components/schemas/EpisodeNames", description: By default none.}
                runs: {type: integer, minimum: 1, maximum: 1000, default: 100}
                lifetime_s: {type: integer, minimum: 1, maximum: 604800, default: 3600}
            example: {languages: [python], runs: 20, lifetime_s: 600}
      responses:
        "201":
          description: The episode, with its token.
          content: {application/json: {schema: {$ref: "#/components/schemas/Episode"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429": {$ref: "#/components/responses/Spent"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/episodes/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getEpisode
      tags: [callers]
      summary: Read an episode's state
      responses:
        "200":
          description: The episode.
          content: {application/json: {schema: {$ref: "#/components/schemas/Episode"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: closeEpisode
      tags: [callers]
      summary: Close an episode, and kill its jobs
      responses:
        "200":
          description: The episode.
          content: {application/json: {schema: {$ref: "#/components/schemas/Episode"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/me:
    get:
      operationId: getMe
      tags: [callers]
      summary: Read the caller's allowance and what is left of it
      security: [{key: []}, {}]
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/settings:
    get:
      operationId: getSettings
      tags: [callers]
      summary: Read the fleet's live settings (admin)
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Refused"}
    patch:
      operationId: changeSettings
      tags: [callers]
      summary: Change live settings (admin)
      description: Applies all of the patch or none of it. `null` restores a default.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
            example: {anonymous: {enabled: true, daily: 50}}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/datasets:
    post:
      operationId: addDataset
      tags: [callers]
      summary: Register a data set, or replace its record (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema: {allOf: [{$ref: "#/components/schemas/Dataset"}], required: [callers]}
      responses:
        "200":
          description: The record, which replaced an earlier one.
          content: {application/json: {schema: {$ref: "#/components/schemas/Dataset"}}}
        "201":
          description: The new record.
          content: {application/json: {schema: {$ref: "#/components/schemas/Dataset"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      operationId: listDatasets
      tags: [callers]
      summary: List the data sets that the caller may use, or all for an admin
      security: [{key: []}, {}]
      responses:
        "200":
          description: In order of name.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [datasets]
                properties:
                  datasets: {type: array, items: {$ref: "#/components/schemas/Dataset"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/datasets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {$ref: "#/components/schemas/DatasetName"}}]
    delete:
      operationId: removeDataset
      tags: [callers]
      summary: Refuse new jobs that name a data set (admin)
      responses:
        "204": {description: Removed.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/keys:
    post:
      operationId: addKey
      tags: [callers]
      summary: Make a key (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, kind]
              properties:
                name: {type: string, minLength: 1, maxLength: 64}
                kind: {$ref: "#/components/schemas/KeyKind"}
                expires_in_s: {$ref: "#/components/schemas/Lifetime"}
                overrides: {$ref: "#/components/schemas/Allowance"}
      responses:
        "201":
          description: The record, with the key itself.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Key"}], required: [key]}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      operationId: listKeys
      tags: [callers]
      summary: List keys, oldest first (admin)
      parameters: [{$ref: "#/components/parameters/Offset"}]
      responses:
        "200":
          description: Up to 500 records.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyPage"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/keys/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    patch:
      operationId: changeKey
      tags: [callers]
      summary: Change a key's expiry or overrides (admin)
      requestBody:
        required: true
        description: "`null` removes an expiry or an override."
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                expires_in_s: {$ref: "#/components/schemas/Lifetime"}
                overrides: {$ref: "#/components/schemas/Allowance"}
      responses:
        "200": {$ref: "#/components/responses/Key"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: revokeKey
      tags: [callers]
      summary: Revoke a key for good, and cancel its waiting jobs (admin)
      responses:
        "200": {$ref: "#/components/responses/Key"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}

  /v1/languages:
    get:
      operationId: listLanguages
      tags: [fleet]
      summary: List the built-in languages, and any other that a worker offers
      security: [{key: []}, {}]
      responses:
        "200":
          description: The languages.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Language"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/stats:
    get:
      operationId: getStats
      tags: [fleet]
      summary: Read the dashboard's data (admin)
      parameters:
        - {name: range, in: query, description: What the counts cover; `hour` by default., schema: {$ref: "#/components/schemas/Range"}}
      responses:
        "200":
          description: The whole fleet, now and over the range.
          content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/workers/{id}/drain:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: drainWorker
      tags: [fleet]
      summary: Give a worker no more jobs (admin)
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: resumeWorker
      tags: [fleet]
      summary: Give a drained worker jobs again (admin)
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Refused"}
  /metrics:
    get:
      operationId: getMetrics
      tags: [fleet]
      summary: Read metrics for Prometheus (admin)
      responses:
        "200":
          description: Prometheus's text format.
          content: {text/plain: {schema: {type: string}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Refused"}
  /healthz:
    get:
      operationId: checkHealth
      tags: [fleet]
      summary: Check that the broker runs
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        "400": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Refused"}
  /readyz:
    get:
      operationId: checkReadiness
      tags: [fleet]
      summary: Check that Redis answers and a worker is taking jobs
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        "400": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Refused"}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: >-
        A key, or a visitor's JWT. A request without one is anonymous, which works only where an admin
        has switched that on. A wrong key is 401.

  parameters:
    Id: {name: id, in: path, required: true, description: As it was given out., schema: {type: string}}
    Wait:
      name: wait
      in: query
      description: Seconds to wait for the job's end. A wait can end early, so ask until `state` is `done`.
      schema: {type: number, minimum: 0}
    Offset: {name: offset, in: query, description: The previous page's `next`., schema: {$ref: "#/components/schemas/Count"}}
    After: {name: after, in: query, description: The previous page's `next`., schema: {$ref: "#/components/schemas/Sha256"}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: The same caller, key and JSON give the same jobs again, at no charge.
      schema: {type: string, minLength: 1, maxLength: 255}

  headers:
    Location: {description: The job's path., schema: {type: string}}
    Replayed: {description: An earlier request made the job., schema: {type: string, const: "true"}}
    Limit: {description: A counted caller's jobs a day., schema: {$ref: "#/components/schemas/Count"}}
    Remaining: {description: How many of them are left., schema: {$ref: "#/components/schemas/Count"}}
    Reset: {description: Seconds until the UTC day ends., schema: {$ref: "#/components/schemas/Count"}}

  responses:
    Ended:
      description: The job ended within the wait.
      headers:
        Location: {$ref: "#/components/headers/Location"}
        Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}
        RateLimit-Limit: {$ref: "#/components/headers/Limit"}
        RateLimit-Remaining: {$ref: "#/components/headers/Remaining"}
        RateLimit-Reset: {$ref: "#/components/headers/Reset"}
      content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
    Accepted:
      description: The job so far, or only its id and state if Redis went away just after it was accepted.
      headers:
        Location: {$ref: "#/components/headers/Location"}
        Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}
        RateLimit-Limit: {$ref: "#/components/headers/Limit"}
        RateLimit-Remaining: {$ref: "#/components/headers/Remaining"}
        RateLimit-Reset: {$ref: "#/components/headers/Reset"}
      content:
        application/json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/Result"
              - type: object
                additionalProperties: false
                required: [id, state]
                properties: {id: {type: string}, state: {const: queued}}
    SoFar:
      description: The job so far.
      content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
    Blob:
      description: The blob. An upload goes on from `received`.
      content: {application/json: {schema: {$ref: "#/components/schemas/Blob"}}}
    ExampleCheck:
      description: The example's id, and the run that was stored.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [id, passed, result]
            properties:
              id: {type: string}
              passed: {type: boolean}
              result: {$ref: "#/components/schemas/Result"}
    Key:
      description: The key's record.
      content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
    Settings:
      description: Every setting now in force.
      content:
        application/json:
          schema: {allOf: [{$ref: "#/components/schemas/Settings"}], required: [anonymous, user, service, admin]}
    Status:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [status]
            properties: {status: {enum: [ok, ready]}}
    Drain:
      description: Whether the worker is now kept from new jobs.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [id, drain]
            properties:
              id: {type: string}
              drain: {type: boolean}
    Working:
      description: The work outlasted the wait. To go on, send the same request with this `Idempotency-Key`.
      headers:
        Idempotency-Key: {required: true, schema: {type: string}}
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [state, idempotency_key, step, done, total]
            properties:
              state: {const: running}
              idempotency_key: {type: string}
              step: {type: string}
              done: {$ref: "#/components/schemas/Count"}
              total: {$ref: "#/components/schemas/Count"}
    JobFailed:
      description: One of the jobs was cancelled, or the service failed on it. Start again under a new key.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The key is wrong, or one is needed.
      headers:
        WWW-Authenticate: {required: true, schema: {type: string, const: Bearer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Forbidden:
      description: The route or a field is not for this kind of caller.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotFound:
      description: What the request names does not exist, or is another caller's.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Conflict:
      description: The `Idempotency-Key` was used for another request, or a chunk is out of step.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    TooLarge:
      description: The body, the program or the data is too large.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Invalid:
      description: A field or a parameter is wrong, unknown or repeated.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Spent:
      description: An allowance, a share or the storage quota is spent.
      headers:
        Retry-After: {required: true, description: Seconds., schema: {type: integer, minimum: 1}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Refused:
      description: >-
        400: unreadable HTTP or JSON. 408: the request came too slowly. 413 and 431: its body or its
        head is too large. 503: the queue is full, Redis is away, or the broker has no room.
      headers:
        Retry-After: {description: "Seconds, with 503.", schema: {type: integer, minimum: 1}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Count: {type: integer, minimum: 0}
    CountOrNull: {type: [integer, "null"], minimum: 0}
    TextOrNull: {type: [string, "null"]}
    Name: {type: string, minLength: 1, maxLength: 255}
    Base64: {type: string, contentEncoding: base64, description: For bytes that are not text. Give it or its twin.}
    Sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
    Args: {type: array, maxItems: 64, items: {type: string, maxLength: 4096}}
    Value: {description: "Any JSON. An object with the key `$` encodes a value that JSON lacks."}
    Values: {type: array, items: {$ref: "#/components/schemas/Value"}}
    State: {type: string, enum: [queued, running, done]}
    Verdict:
      description: Null while it is open. `ok` is a clean run with nothing to compare.
      type: [string, "null"]
      enum: [ok, accepted, wrong_answer, compile_error, runtime_error, time_limit, memory_limit,
             output_limit, nondeterministic, skipped, cancelled, internal_error, null]

    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Problem"}
    Problem:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code: {type: string, pattern: "^[a-z_]+$", examples: [invalid_field, daily_allowance]}
        message: {type: string, minLength: 1}
        field: {type: string, examples: ["tests[2].stdin"]}
        retry_after_s: {type: integer, minimum: 1}
        status: {type: integer, description: Only in an entry of a batch.}

    Program:
      type: object
      description: Needs `source`, `files` or both.
      properties:
        language: {type: string, description: An id from `/v1/languages`.}
        source: {type: string, description: Saved under the language's file name.}
        source_base64: {$ref: "#/components/schemas/Base64"}
        files: {type: array, maxItems: 256, items: {$ref: "#/components/schemas/File"}}
        entry: {$ref: "#/components/schemas/Name", description: The file to run.}
        args: {$ref: "#/components/schemas/Args"}
    File:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/Name", description: A relative path.}
        content: {type: string}
        content_base64: {$ref: "#/components/schemas/Base64"}
    Judging:
      type: object
      properties:
        tests:
          type: array
          minItems: 1
          maxItems: 10000
          items: {$ref: "#/components/schemas/Test"}
        compare: {$ref: "#/components/schemas/Compare"}
        checker: {$ref: "#/components/schemas/Checker"}
        groups: {type: array, maxItems: 256, items: {$ref: "#/components/schemas/Group"}}
        limits: {$ref: "#/components/schemas/Limits"}
        function: {$ref: "#/components/schemas/Name", description: The function that the tests call.}
        normalize: {type: boolean, description: "Input loses a byte order mark and CRLF, and gets a final newline."}
    JobFields:
      type: object
      allOf:
        - $ref: "#/components/schemas/Program"
        - $ref: "#/components/schemas/Judging"
      properties:
        stdin: {type: string, description: "For a job without `tests`, which has one test named `run`."}
        stdin_base64: {$ref: "#/components/schemas/Base64"}
        suite: {$ref: "#/components/schemas/Sha256", description: In place of `tests`.}
        return_kb: {$ref: "#/components/schemas/Count", description: How much of each stream comes back; 64 by default.}
        compiler_options: {$ref: "#/components/schemas/Args", description: Only those on the language's list.}
        datasets: {type: array, maxItems: 16, uniqueItems: true, items: {$ref: "#/components/schemas/DatasetName"}}
        observe: {type: boolean, description: Adds `effects` to each test and to `compile`.}
        stop_on_failure: {type: boolean}
        isolation: {type: string, enum: [process, shared]}
        priority: {type: string, enum: [interactive, batch], description: "`batch` needs a key."}
        tier: {type: string, enum: [container, gvisor, microvm], description: No weaker than the one that the policy gives.}
        webhook: {type: string, maxLength: 2048, description: A URL on an allowed host. Needs a key.}
    Job:
      allOf: [{$ref: "#/components/schemas/JobFields"}]
      unevaluatedProperties: false
      required: [language]
    Test:
      type: object
      description: A job with `function` uses `args`, `returns`, `throws` and `args_after` in place of the streams.
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/Name", description: "Unique. By default the test's position, from 1."}
        group: {$ref: "#/components/schemas/Name"}
        hidden: {type: boolean}
        compare: {$ref: "#/components/schemas/Compare"}
        stdin: {type: string}
        stdin_base64: {$ref: "#/components/schemas/Base64"}
        stdin_blob: {$ref: "#/components/schemas/Sha256"}
        expected: {type: string}
        expected_base64: {$ref: "#/components/schemas/Base64"}
        expected_blob: {$ref: "#/components/schemas/Sha256"}
        checker_args: {$ref: "#/components/schemas/Args"}
        args: {$ref: "#/components/schemas/Values"}
        returns: {$ref: "#/components/schemas/Value"}
        throws: {$ref: "#/components/schemas/Throws"}
        args_after: {$ref: "#/components/schemas/Values"}
    Throws:
      description: Anything, an error of the named class, or exactly what is described.
      oneOf: [{const: true}, {type: string}, {$ref: "#/components/schemas/Thrown"}]
    Outcome:
      type: object
      description: What a function did, or should do.
      additionalProperties: false
      properties:
        returns: {$ref: "#/components/schemas/Value"}
        throws: {$ref: "#/components/schemas/Throws"}
        args_after: {$ref: "#/components/schemas/Values"}
    Thrown:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Value"}
        message: {$ref: "#/components/schemas/Value"}
        value: {$ref: "#/components/schemas/Value", description: What was thrown in place of an error.}
    Compare:
      type: object
      additionalProperties: false
      properties:
        mode: {type: string, enum: [lines, exact, tokens], default: lines}
        ignore_case: {type: boolean}
        space_sensitive: {type: boolean}
        abs_tolerance: {type: number, minimum: 0}
        rel_tolerance: {type: number, minimum: 0}
    Checker:
      description: A program that judges each output. Needs a key.
      allOf: [{$ref: "#/components/schemas/Program"}]
      unevaluatedProperties: false
      required: [language]
      properties:
        limits: {$ref: "#/components/schemas/Limits"}
        interactive: {type: boolean}
    Group:
      type: object
      additionalProperties: false
      required: [name, points]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        points: {type: number, minimum: 0}
        scoring: {type: string, enum: [all, each], default: all}
    Limits:
      type: object
      description: For each test. A default above the caller's ceiling is lowered; a stated limit is refused.
      additionalProperties: false
      properties:
        cpu_ms: {type: integer, minimum: 1, description: 2000 by default.}
        wall_ms: {type: integer, minimum: 1, description: "By default 3 times `cpu_ms`, and at least 4000 more."}
        memory_mb: {type: integer, minimum: 1, description: 256 by default; 64 for a function in JavaScript or TypeScript.}
        output_kb: {type: integer, minimum: 1, description: For each stream; 8192 by default.}

    Result:
      type: object
      additionalProperties: false
      required: [id, state, verdict, message, language, created_ms, finished_ms, queue_ms, compile, tests, passes]
      properties:
        id: {$ref: "#/components/schemas/TextOrNull", description: Null in an example's stored result.}
        state: {$ref: "#/components/schemas/State"}
        verdict: {$ref: "#/components/schemas/Verdict"}
        message: {$ref: "#/components/schemas/TextOrNull", description: Why the job waits or was ended.}
        language: {type: string}
        created_ms: {$ref: "#/components/schemas/Count"}
        finished_ms: {$ref: "#/components/schemas/CountOrNull"}
        queue_ms: {$ref: "#/components/schemas/Count"}
        suite: {$ref: "#/components/schemas/Sha256"}
        datasets: {type: array, items: {$ref: "#/components/schemas/DatasetName"}}
        label: {$ref: "#/components/schemas/Label"}
        example: {type: string}
        cached: {type: boolean, description: True if it was not run for this request.}
        function: {type: string, description: "Only from `/v1/challenges/grade`, as are `passed` and `smallest_failure`."}
        passed: {$ref: "#/components/schemas/Count"}
        smallest_failure: {$ref: "#/components/schemas/Failure"}
        score: {type: number}
        max_score: {type: number}
        groups: {type: array, items: {$ref: "#/components/schemas/GroupResult"}}
        compile: {$ref: "#/components/schemas/Compile"}
        tests: {type: array, description: In request order., items: {$ref: "#/components/schemas/TestResult"}}
        passes: {type: array, items: {$ref: "#/components/schemas/Pass"}}
        webhook:
          type: object
          additionalProperties: false
          required: [state, attempts, last_error]
          properties:
            state: {type: string, enum: [pending, delivered, failed]}
            attempts: {$ref: "#/components/schemas/Count"}
            last_error: {$ref: "#/components/schemas/TextOrNull"}
    Compile:
      type: [object, "null"]
      description: Null where nothing compiles, or until it has.
      additionalProperties: false
      required: [ok, output, message, cpu_ms, wall_ms, artifact_bytes]
      properties:
        ok: {type: boolean}
        output: {type: string}
        message: {$ref: "#/components/schemas/TextOrNull"}
        cpu_ms: {$ref: "#/components/schemas/Count"}
        wall_ms: {$ref: "#/components/schemas/Count"}
        artifact_bytes: {$ref: "#/components/schemas/Count"}
        effects: {$ref: "#/components/schemas/Effects"}
    TestResult:
      type: object
      description: A hidden test of another caller's suite has only `id`, `verdict` and `points`.
      additionalProperties: false
      required: [id, verdict]
      dependentRequired:
        pass: [exit_code, signal, cpu_ms, wall_ms, memory_kb, message, stdout, stderr]
      properties:
        id: {type: string}
        verdict: {$ref: "#/components/schemas/Verdict"}
        points: {type: [number, "null"]}
        group: {type: string}
        hidden: {const: true}
        pass: {$ref: "#/components/schemas/CountOrNull"}
        exit_code: {type: [integer, "null"]}
        signal: {type: [string, "null"], examples: [SIGSEGV]}
        cpu_ms: {$ref: "#/components/schemas/Count"}
        wall_ms: {$ref: "#/components/schemas/Count"}
        memory_kb: {$ref: "#/components/schemas/Count", description: An estimate. It decides no verdict.}
        message: {$ref: "#/components/schemas/TextOrNull"}
        judge_message: {type: string}
        stdout: {$ref: "#/components/schemas/Stream"}
        stderr: {$ref: "#/components/schemas/Stream"}
        outcome: {$ref: "#/components/schemas/Outcome"}
        effects: {$ref: "#/components/schemas/Effects"}
        outcome_text: {type: string, description: "`outcome` as JSON text, if it holds an integer beyond 64 bits."}
    DatasetName: {type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,63}$", description: Mounted at `/stockade/data/NAME`.}
    Label: {type: string, enum: [public, classified]}
    Dataset:
      type: object
      additionalProperties: false
      required: [name, label]
      properties:
        name: {$ref: "#/components/schemas/DatasetName"}
        label: {$ref: "#/components/schemas/Label"}
        callers:
          type: array
          description: Shown only to an admin.
          maxItems: 256
          items: {type: string, pattern: "^(anonymous|user|service|admin|key:[0-9a-f]{16})$"}
    Effects:
      type: object
      additionalProperties: false
      required: [files, programs, network, omitted]
      properties:
        files:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [path, access, label, error]
            properties:
              path: {type: string}
              access: {type: string, enum: [read, write]}
              label: {type: string, enum: [public, classified, job, system]}
              error: {$ref: "#/components/schemas/TextOrNull"}
        programs:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [path, args]
            properties:
              path: {type: string}
              args: {type: array, maxItems: 8, items: {type: string}}
        network:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [call, address, error]
            properties:
              call: {type: string, enum: [connect, send]}
              address: {$ref: "#/components/schemas/TextOrNull"}
              error: {type: string}
        omitted: {$ref: "#/components/schemas/Count"}
    Stream:
      type: object
      additionalProperties: false
      required: [text, bytes, sha256, truncated]
      properties:
        text: {type: string, description: The start of the stream.}
        base64: {type: string, contentEncoding: base64, description: "The same bytes exactly, if they are not UTF-8."}
        bytes: {$ref: "#/components/schemas/Count", description: Of all that was read.}
        sha256: {$ref: "#/components/schemas/Sha256", description: Of all that was read.}
        truncated: {type: boolean}
    Pass:
      type: object
      description: One attempt, in one sandbox. The last four fields are absent with another caller's suite.
      additionalProperties: false
      required: [pass, round, worker, tier, image, runtime, warm, ended]
      properties:
        pass: {$ref: "#/components/schemas/Count"}
        round: {$ref: "#/components/schemas/Count"}
        worker: {$ref: "#/components/schemas/TextOrNull"}
        tier: {$ref: "#/components/schemas/TextOrNull"}
        image: {$ref: "#/components/schemas/TextOrNull"}
        runtime: {$ref: "#/components/schemas/TextOrNull"}
        warm: {type: boolean}
        ended:
          type: [string, "null"]
          enum: [completed, compile_error, cancelled, time_limit, memory_limit, output_limit, crashed,
                 yielded, pass_deadline, drained, starved, worker_lost, sandbox_failed, null]
        message: {$ref: "#/components/schemas/TextOrNull"}
        wall_ms: {$ref: "#/components/schemas/Count"}
        started_ms: {$ref: "#/components/schemas/Count"}
        evidence_sha256: {$ref: "#/components/schemas/TextOrNull"}
        manifest_sha256: {$ref: "#/components/schemas/TextOrNull", description: "As `/v1/explain` gives it. Null until the pass ends."}
    GroupResult:
      type: object
      additionalProperties: false
      required: [name, points, max_points, verdict]
      properties:
        name: {type: string}
        points: {type: number}
        max_points: {type: number}
        verdict: {$ref: "#/components/schemas/Verdict"}

    NewBatch:
      type: object
      additionalProperties: false
      required: [id, jobs]
      properties:
        id: {$ref: "#/components/schemas/TextOrNull", description: Null if Redis went away first. The jobs' ids hold.}
        jobs:
          type: array
          items:
            oneOf:
              - {type: object, additionalProperties: false, required: [id], properties: {id: {type: string}}}
              - $ref: "#/components/schemas/Error"
    Batch:
      type: object
      additionalProperties: false
      required: [id, state, total, counts, jobs]
      properties:
        id: {type: string}
        state: {type: string, enum: [running, done]}
        total: {$ref: "#/components/schemas/Count"}
        counts:
          type: object
          propertyNames: {$ref: "#/components/schemas/EntryState"}
          additionalProperties: {$ref: "#/components/schemas/Count"}
        jobs:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, state]
            properties:
              id: {$ref: "#/components/schemas/TextOrNull"}
              state: {$ref: "#/components/schemas/EntryState"}
              verdict: {$ref: "#/components/schemas/Verdict"}
              tests: {$ref: "#/components/schemas/Count"}
              settled: {$ref: "#/components/schemas/Count"}
    EntryState: {type: string, enum: [queued, running, done, refused, expired]}

    Blob:
      type: object
      additionalProperties: false
      required: [id, size, received, complete]
      properties:
        id: {$ref: "#/components/schemas/Sha256"}
        size: {$ref: "#/components/schemas/Count"}
        received: {$ref: "#/components/schemas/Count"}
        complete: {type: boolean}
        created_ms: {$ref: "#/components/schemas/Count", description: Only in a list.}
        expires_ms: {$ref: "#/components/schemas/CountOrNull", description: Only in a list. Null while it is in use.}
    BlobPage:
      type: object
      additionalProperties: false
      required: [blobs, next]
      properties:
        blobs: {type: array, items: {$ref: "#/components/schemas/Blob"}}
        next: {$ref: "#/components/schemas/TextOrNull"}
    Sharing:
      type: array
      description: Who else may run against the suite. Each is a key's id, `signed_in` or `everyone`.
      maxItems: 1000
      items: {type: string}
    NewSuite:
      allOf: [{$ref: "#/components/schemas/Judging"}]
      unevaluatedProperties: false
      required: [tests]
      properties:
        shared_with: {$ref: "#/components/schemas/Sharing"}
    Suite:
      allOf: [{$ref: "#/components/schemas/Judging"}]
      unevaluatedProperties: false
      required: [id, shared_with, tests, limits, compare, groups, normalize]
      properties:
        id: {$ref: "#/components/schemas/Sha256"}
        shared_with: {$ref: "#/components/schemas/Sharing"}
    SuitePage:
      type: object
      additionalProperties: false
      required: [suites, next]
      properties:
        suites:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, tests, size, created_ms, expires_ms]
            properties:
              id: {$ref: "#/components/schemas/Sha256"}
              tests: {$ref: "#/components/schemas/Count"}
              size: {$ref: "#/components/schemas/Count", description: Without its blobs.}
              created_ms: {$ref: "#/components/schemas/Count"}
              expires_ms: {$ref: "#/components/schemas/CountOrNull", description: Null while it is in use.}
        next: {$ref: "#/components/schemas/TextOrNull"}

    NewExample:
      description: A job of at most 256 KiB, with no webhook, suite or blob.
      allOf: [{$ref: "#/components/schemas/JobFields"}]
      unevaluatedProperties: false
      required: [language]
      properties:
        name: {type: string, maxLength: 255}
        cache: {type: boolean, description: Readers get the stored result.}
    Example:
      type: object
      additionalProperties: false
      required: [id, name, owner, language, cache, verdict, image, created_ms, checked_ms]
      properties:
        id: {type: string}
        name: {$ref: "#/components/schemas/TextOrNull"}
        owner: {type: string}
        language: {type: string}
        cache: {type: boolean}
        verdict: {$ref: "#/components/schemas/Verdict"}
        image: {$ref: "#/components/schemas/TextOrNull"}
        created_ms: {$ref: "#/components/schemas/Count"}
        checked_ms: {$ref: "#/components/schemas/Count"}
        job: {$ref: "#/components/schemas/Job"}
        result: {$ref: "#/components/schemas/Result"}
    ExamplePage:
      type: object
      additionalProperties: false
      required: [examples, next]
      properties:
        examples: {type: array, items: {$ref: "#/components/schemas/Example"}}
        next: {$ref: "#/components/schemas/CountOrNull"}

    AllowanceFields:
      type: object
      description: Zero means none. Null appears only in a change, where it restores the default.
      properties:
        daily: {$ref: "#/components/schemas/CountOrNull", description: Jobs per UTC day.}
        per_minute: {$ref: "#/components/schemas/CountOrNull"}
        in_flight: {$ref: "#/components/schemas/CountOrNull", description: Jobs that wait or run.}
        program_kb: {$ref: "#/components/schemas/CountOrNull"}
        tests: {$ref: "#/components/schemas/CountOrNull"}
        data_kb: {$ref: "#/components/schemas/CountOrNull", description: Test data within a request.}
        storage_mb: {$ref: "#/components/schemas/CountOrNull"}
        max_cpu_ms: {$ref: "#/components/schemas/CountOrNull"}
        max_wall_ms: {$ref: "#/components/schemas/CountOrNull"}
        max_memory_mb: {$ref: "#/components/schemas/CountOrNull"}
        max_output_kb: {$ref: "#/components/schemas/CountOrNull"}
        retain: {type: [boolean, "null"], description: Keeps a job's source and input as long as its result.}
        clearance: {type: [boolean, "null"], description: "May run and read classified jobs. Only as a key's override."}
    Allowance:
      allOf: [{$ref: "#/components/schemas/AllowanceFields"}]
      unevaluatedProperties: false
    AnonymousSettings:
      allOf: [{$ref: "#/components/schemas/AllowanceFields"}]
      unevaluatedProperties: false
      properties:
        enabled: {type: [boolean, "null"]}
    Settings:
      type: object
      additionalProperties: false
      properties:
        anonymous: {$ref: "#/components/schemas/AnonymousSettings"}
        user: {$ref: "#/components/schemas/Allowance"}
        service: {$ref: "#/components/schemas/Allowance"}
        admin: {$ref: "#/components/schemas/Allowance"}
    Me:
      type: object
      additionalProperties: false
      required: [who, kind, allowance, used, remaining, reset_s]
      properties:
        who: {type: string}
        kind: {type: string, enum: [anonymous, user, service, admin]}
        allowance: {$ref: "#/components/schemas/Allowance"}
        used:
          type: object
          additionalProperties: false
          required: [today, in_flight, storage_bytes]
          properties:
            today: {$ref: "#/components/schemas/Count"}
            in_flight: {$ref: "#/components/schemas/Count"}
            storage_bytes: {$ref: "#/components/schemas/Count"}
        remaining: {$ref: "#/components/schemas/CountOrNull", description: Jobs left today. Null for a service.}
        reset_s: {$ref: "#/components/schemas/Count", description: Seconds until the UTC day ends.}
    EpisodeNames: {type: array, maxItems: 16, items: {type: string, pattern: "^[A-Za-z0-9._-]{1,64}$"}}
    Episode:
      type: object
      additionalProperties: false
      required: [id, state, languages, datasets, runs, used, created_ms, expires_ms]
      properties:
        id: {type: string}
        token: {type: string, description: Only when it is minted. Send it as a key is sent.}
        state: {type: string, enum: [open, closed, expired]}
        languages: {type: [array, "null"], items: {type: string}}
        datasets: {type: array, items: {type: string}}
        runs: {$ref: "#/components/schemas/Count"}
        used: {$ref: "#/components/schemas/Count"}
        created_ms: {$ref: "#/components/schemas/Count"}
        expires_ms: {$ref: "#/components/schemas/Count"}
    Explanation:
      type: object
      additionalProperties: false
      required: [allowed, rule, policy_sha256]
      properties:
        allowed: {type: boolean}
        rule:
          type: [object, "null"]
          additionalProperties: false
          properties:
            name: {type: string}
            effect: {type: string, enum: [allow, forbid]}
            line: {$ref: "#/components/schemas/Count"}
        policy_sha256: {$ref: "#/components/schemas/TextOrNull", description: Of the policy file in force.}
        refusal: {$ref: "#/components/schemas/Problem"}
        fallback: {type: string, enum: [error, notify, terminate], description: Where no rule decides.}
        manifest_sha256: {$ref: "#/components/schemas/Sha256"}
        manifest:
          type: object
          additionalProperties: false
          properties:
            format: {$ref: "#/components/schemas/Count"}
            tier: {type: string}
            network: {type: string, const: none}
            isolation: {type: string, enum: [process, shared]}
            datasets: {type: array, items: {type: string}}
            classified: {type: boolean}
            observe: {type: boolean}
            program: {$ref: "#/components/schemas/Grant"}
            checker: {$ref: "#/components/schemas/Grant"}
    Grant:
      type: [object, "null"]
      additionalProperties: false
      properties:
        language: {type: string}
        folders_mb: {$ref: "#/components/schemas/Counts"}
        compile: {type: [object, "null"], additionalProperties: {$ref: "#/components/schemas/Count"}}
        run: {$ref: "#/components/schemas/Counts"}
        output_kb: {$ref: "#/components/schemas/Count"}
    KeyKind: {type: string, enum: [user, service, admin]}
    Lifetime: {type: [integer, "null"], minimum: 1, maximum: 316224000, description: Seconds from now.}
    Key:
      type: object
      additionalProperties: false
      required: [id, name, kind, created_ms, expires_ms, revoked_ms, overrides]
      properties:
        id: {type: string}
        name: {type: string}
        kind: {$ref: "#/components/schemas/KeyKind"}
        created_ms: {$ref: "#/components/schemas/Count"}
        expires_ms: {$ref: "#/components/schemas/CountOrNull"}
        revoked_ms: {$ref: "#/components/schemas/CountOrNull"}
        overrides: {$ref: "#/components/schemas/Allowance"}
        key: {type: string, description: "Shown only once, when it is made."}
    KeyPage:
      type: object
      additionalProperties: false
      required: [keys, next]
      properties:
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        next: {$ref: "#/components/schemas/CountOrNull"}

    Language:
      type: object
      additionalProperties: false
      required: [id, name, version, image, workers, source, extensions, compiled, shared]
      properties:
        id: {type: string}
        name: {type: string}
        version: {$ref: "#/components/schemas/TextOrNull", description: Null while no worker offers it.}
        image: {$ref: "#/components/schemas/TextOrNull"}
        workers: {$ref: "#/components/schemas/Count"}
        source: {type: string, description: The file name that a job's `source` gets.}
        extensions: {type: array, items: {type: string}}
        compiled: {type: boolean}
        shared: {type: boolean, description: Whether it has shared isolation and function tests.}

    Parameter:
      type: object
      additionalProperties: false
      required: [name, type, optional, rest]
      properties:
        name: {type: string}
        type: {type: string}
        optional: {type: boolean}
        rest: {type: boolean}
    Flag:
      type: object
      description: A line that reads the clock, is random or keeps state, or a type that is left out.
      additionalProperties: false
      required: [kind, line, message]
      properties:
        kind: {type: string}
        line: {$ref: "#/components/schemas/Count"}
        message: {type: string}
    Description:
      type: object
      additionalProperties: false
      required: [function, parameters, return_type, flags]
      properties:
        function: {type: string}
        parameters: {type: array, items: {$ref: "#/components/schemas/Parameter"}}
        return_type: {type: string}
        flags: {type: array, items: {$ref: "#/components/schemas/Flag"}}
    ChallengeLimits:
      type: object
      additionalProperties: false
      properties:
        cpu_ms: {type: integer, minimum: 1}
        memory_mb: {type: integer, minimum: 1}
    Challenge:
      type: object
      additionalProperties: false
      required: [kind, format, function, cases]
      properties:
        kind: {const: stockade-challenge}
        format: {const: 1}
        function: {$ref: "#/components/schemas/Name"}
        parameters: {type: array, items: {$ref: "#/components/schemas/Parameter"}}
        return_type: {type: string}
        seed: {$ref: "#/components/schemas/Count"}
        limits: {$ref: "#/components/schemas/ChallengeLimits"}
        cases:
          type: array
          minItems: 1
          maxItems: 1000
          items: {allOf: [{$ref: "#/components/schemas/Test"}], required: [id, args, args_after]}
    MadeChallenge:
      type: object
      additionalProperties: false
      required: [challenge, flags, rejected, dropped, strengthened]
      properties:
        challenge: {$ref: "#/components/schemas/Challenge"}
        flags: {type: array, items: {$ref: "#/components/schemas/Flag"}}
        rejected: {type: array, items: {$ref: "#/components/schemas/RejectedCall"}}
        dropped: {type: array, items: {$ref: "#/components/schemas/DroppedCall"}}
        strengthened: {oneOf: [{$ref: "#/components/schemas/Mutation"}, {type: "null"}]}
    RejectedCall:
      type: object
      description: A suggestion that does not fit the types.
      additionalProperties: false
      required: [index, message]
      properties:
        index: {$ref: "#/components/schemas/Count"}
        message: {type: string}
    DroppedCall:
      type: object
      description: A call that the original could not finish.
      additionalProperties: false
      required: [id, args, verdict, message]
      properties:
        id: {type: string}
        args: {$ref: "#/components/schemas/Values"}
        verdict: {$ref: "#/components/schemas/Verdict"}
        message: {$ref: "#/components/schemas/TextOrNull"}
    Failure:
      type: [object, "null"]
      description: The failing case with the shortest arguments.
      additionalProperties: false
      required: [id, verdict, message, args, expected, actual]
      properties:
        id: {type: string}
        verdict: {$ref: "#/components/schemas/Verdict"}
        message: {$ref: "#/components/schemas/TextOrNull"}
        args: {$ref: "#/components/schemas/Values"}
        expected: {$ref: "#/components/schemas/Outcome"}
        actual: {oneOf: [{$ref: "#/components/schemas/Outcome"}, {type: "null"}]}
    Mutation:
      type: object
      description: The last two fields come only from `strengthen`.
      additionalProperties: false
      required: [function, killed, total, invalid, possible, score, survived]
      properties:
        function: {type: string}
        killed: {$ref: "#/components/schemas/Count"}
        total: {$ref: "#/components/schemas/Count"}
        invalid: {$ref: "#/components/schemas/Count"}
        possible: {$ref: "#/components/schemas/Count"}
        score: {type: [number, "null"], minimum: 0, maximum: 1}
        survived: {type: array, items: {$ref: "#/components/schemas/Mutant"}}
        added_cases: {$ref: "#/components/schemas/Count"}
        killed_by_added: {$ref: "#/components/schemas/Count"}
    Mutant:
      type: object
      additionalProperties: false
      required: [line, column, kind, original, replacement]
      properties:
        line: {$ref: "#/components/schemas/Count"}
        column: {$ref: "#/components/schemas/Count"}
        kind: {type: string}
        original: {type: string}
        replacement: {type: string}

    Range: {type: string, enum: [hour, day, total]}
    Counts: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}}
    Stats:
      type: object
      description: The range `total` leaves out the last four fields.
      additionalProperties: false
      required: [now_ms, range, scheduler_silent_ms, anonymous_enabled, jobs_per_minute, queue, redis, slots, workers, summary]
      properties:
        now_ms: {$ref: "#/components/schemas/Count"}
        range: {$ref: "#/components/schemas/Range"}
        scheduler_silent_ms: {$ref: "#/components/schemas/CountOrNull"}
        anonymous_enabled: {type: boolean}
        jobs_per_minute: {$ref: "#/components/schemas/Count"}
        queue:
          type: object
          additionalProperties: false
          required: [waiting, running, oldest_wait_ms, jobs, anonymous_jobs, bytes, max_jobs, max_bytes]
          properties:
            waiting: {$ref: "#/components/schemas/Count"}
            running: {$ref: "#/components/schemas/Count"}
            oldest_wait_ms: {$ref: "#/components/schemas/Count"}
            jobs: {$ref: "#/components/schemas/Count"}
            anonymous_jobs: {$ref: "#/components/schemas/Count"}
            bytes: {$ref: "#/components/schemas/Count"}
            max_jobs: {$ref: "#/components/schemas/Count"}
            max_bytes: {$ref: "#/components/schemas/Count"}
        redis:
          type: object
          additionalProperties: false
          required: [used_bytes, max_bytes]
          properties:
            used_bytes: {$ref: "#/components/schemas/Count"}
            max_bytes: {$ref: "#/components/schemas/Count"}
        slots: {$ref: "#/components/schemas/Slots"}
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
        summary: {$ref: "#/components/schemas/Summary"}
        series: {$ref: "#/components/schemas/Series"}
        callers: {type: array, items: {$ref: "#/components/schemas/CallerLoad"}}
        open_jobs: {type: array, items: {$ref: "#/components/schemas/JobRow"}}
        recent_jobs: {type: array, items: {$ref: "#/components/schemas/JobRow"}}
    Slots:
      type: object
      additionalProperties: false
      required: [busy, warm, cold, draining, lost]
      properties:
        busy: {$ref: "#/components/schemas/Count"}
        warm: {$ref: "#/components/schemas/Count"}
        cold: {$ref: "#/components/schemas/Count"}
        draining: {$ref: "#/components/schemas/Count"}
        lost: {$ref: "#/components/schemas/Count"}
    Worker:
      type: object
      additionalProperties: false
      required: [id, host, state, slots, warm_sandboxes, languages, runtime, trouble, lost_ms]
      properties:
        id: {type: string}
        host: {$ref: "#/components/schemas/TextOrNull"}
        state: {type: string, enum: [ready, trouble, draining, drained, stopping, lost]}
        slots: {$ref: "#/components/schemas/Slots"}
        warm_sandboxes: {$ref: "#/components/schemas/Count"}
        languages: {type: array, items: {type: string}}
        runtime: {$ref: "#/components/schemas/TextOrNull"}
        trouble: {$ref: "#/components/schemas/TextOrNull"}
        lost_ms: {$ref: "#/components/schemas/CountOrNull"}
    Summary:
      type: object
      additionalProperties: false
      required: [jobs, passes, verdicts, endings, languages, anonymous_jobs, requeues, warm_starts, cold_starts, workers_lost, wait_ms, run_ms]
      properties:
        jobs: {$ref: "#/components/schemas/Count"}
        passes: {$ref: "#/components/schemas/Count"}
        verdicts: {$ref: "#/components/schemas/Counts"}
        endings: {$ref: "#/components/schemas/Counts"}
        languages: {type: object, additionalProperties: {$ref: "#/components/schemas/LanguageSummary"}}
        anonymous_jobs: {$ref: "#/components/schemas/Count"}
        requeues: {$ref: "#/components/schemas/Count"}
        warm_starts: {$ref: "#/components/schemas/Count"}
        cold_starts: {$ref: "#/components/schemas/Count"}
        workers_lost: {$ref: "#/components/schemas/Count"}
        wait_ms: {$ref: "#/components/schemas/Times"}
        run_ms: {$ref: "#/components/schemas/Times"}
    LanguageSummary:
      type: object
      additionalProperties: false
      required: [jobs, passes, verdicts, endings]
      properties:
        jobs: {$ref: "#/components/schemas/Count"}
        passes: {$ref: "#/components/schemas/Count"}
        verdicts: {$ref: "#/components/schemas/Counts"}
        endings: {$ref: "#/components/schemas/Counts"}
    Times:
      type: object
      description: Each bucket is a bound in ms, and the number of jobs within it.
      additionalProperties: false
      required: [count, sum, p50, p95, p99, buckets]
      properties:
        count: {$ref: "#/components/schemas/Count"}
        sum: {$ref: "#/components/schemas/Count"}
        p50: {$ref: "#/components/schemas/CountOrNull"}
        p95: {$ref: "#/components/schemas/CountOrNull"}
        p99: {$ref: "#/components/schemas/CountOrNull"}
        buckets: {type: array, items: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/components/schemas/Count"}}}
    Series:
      type: object
      description: Columns of equal length, with an item for each step. `at_s` has the steps' starts.
      minProperties: 21
      propertyNames:
        enum: [at_s, minutes, jobs, anonymous_jobs, time_limit, memory_limit, output_limit, sandbox_failed,
               worker_lost, requeues, cold_starts, waiting, running, slots, oldest_wait_ms,
               wait_ms_p50, wait_ms_p95, wait_ms_p99, run_ms_p50, run_ms_p95, run_ms_p99]
      additionalProperties: {type: array, items: {$ref: "#/components/schemas/CountOrNull"}}
    CallerLoad:
      type: object
      additionalProperties: false
      required: [who, kind, jobs, slot_ms, in_flight, today, daily, max_in_flight]
      properties:
        who: {$ref: "#/components/schemas/TextOrNull"}
        kind: {type: string, enum: [anonymous, user, service, admin]}
        jobs: {$ref: "#/components/schemas/Count"}
        slot_ms: {$ref: "#/components/schemas/Count"}
        in_flight: {$ref: "#/components/schemas/Count"}
        today: {$ref: "#/components/schemas/CountOrNull"}
        daily: {$ref: "#/components/schemas/CountOrNull"}
        max_in_flight: {$ref: "#/components/schemas/CountOrNull"}
    JobRow:
      type: object
      description: An open job has `worker`, and a recent one `verdict`.
      additionalProperties: false
      required: [id, who, language, tests, passes, created_ms, wait_ms, run_ms]
      properties:
        id: {type: string}
        who: {$ref: "#/components/schemas/TextOrNull"}
        language: {$ref: "#/components/schemas/TextOrNull"}
        worker: {$ref: "#/components/schemas/TextOrNull"}
        verdict: {$ref: "#/components/schemas/Verdict"}
        tests: {$ref: "#/components/schemas/Count"}
        passes: {$ref: "#/components/schemas/Count"}
        created_ms: {$ref: "#/components/schemas/Count"}
        wait_ms: {$ref: "#/components/schemas/CountOrNull"}
        run_ms: {$ref: "#/components/schemas/CountOrNull"}
