# What every model's document shares.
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
            patternProperties:
              "^risk_": {type: number, description: "By an earlier horizon, such as risk_1y"}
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
          description: Positions, from 0, of outcomes that are kept until their prediction comes
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
