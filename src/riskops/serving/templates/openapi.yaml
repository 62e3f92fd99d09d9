# What every model's document shares. `Patient` is the start of a records model's row.
openapi: 3.1.0
info:
  title: riskops
  description: An absent field that the model needs is an error. A null is a missing value.
security: [{key: []}]
paths:
  /models:
    get:
      summary: The models that this key may call
      responses:
        "200": {description: "Each model's version, window and thresholds"}
        "401": {description: No valid key}
  /health:
    get:
      summary: The versions being served, and any problems
      security: []
      responses:
        "200": {description: Serving}
        "503": {description: Not serving}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  schemas:
    Patient:
      id: {type: [string, integer, "null"], description: Echoed in the reply}
      patient_id: {type: [string, integer], description: "Without `events`, the patient to look up"}
      time: {type: string, description: "The index time, in ISO 8601"}
      observed_from: {type: [string, "null"], description: How far back the events reach}
      birth: {type: [string, "null"], description: The date of birth}
      sex: {enum: [female, male, null], description: female or male}
      race: {type: [string, "null"], description: As the source holds it}
      ethnicity: {type: [string, "null"], description: As the source holds it}
      events:
        type: array
        items: {$ref: "#/components/schemas/Event"}
        description: >-
          Each has `code` and `time`, and may have `value`, `unit`, `text`, `abnormal`, `end`,
          `domain`, `source_code`, `setting`, `known` and `visit_end`
    Event:
      type: object
      required: [code, time]
      additionalProperties: false
      properties:
        code: {type: string}
        time: {type: [string, "null"]}
        value: {type: [number, "null"]}
        unit: {type: [string, "null"]}
        text: {type: [string, "null"]}
        abnormal: {type: [boolean, "null"]}
        end: {type: [string, "null"], description: Null while it is still going on}
        domain: {type: [string, "null"]}
        source_code: {type: [string, "null"]}
        setting: {type: [string, "null"]}
        known: {type: [string, "null"], description: When it was put on record}
        visit_end: {type: [string, "null"]}
    Predictions:
      type: object
      required: [model, version, predictions]
      properties:
        model: {type: string}
        version: {type: integer}
        predictions:
          type: array
          items:
            type: object
            required: [id, prediction_id, risk, flags, baseline, in_cohort, warnings]
            properties:
              id: {description: As it was sent}
              prediction_id: {type: string}
              risk: {type: number, minimum: 0, maximum: 1}
              flags: {type: array, items: {type: string}, description: The thresholds crossed}
              baseline: {type: [number, "null"]}
              in_cohort: {type: [boolean, "null"], description: Null if a criterion was not sent}
              warnings: {type: array, items: {type: string}}
              reasons:
                type: array
                items:
                  type: object
                  properties:
                    variable: {type: string}
                    value: {}
                    direction: {enum: [raises, lowers]}
                    effect: {type: number}
    Recorded:
      type: object
      required: [model, recorded, unmatched]
      properties:
        model: {type: string}
        recorded: {type: integer}
        unmatched:
          type: array
          items: {type: integer}
          description: Positions, from 0, of outcomes that match no prediction and were not kept
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
