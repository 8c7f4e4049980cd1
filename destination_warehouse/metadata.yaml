metadataSpecVersion: "1.0"
data:
  name: Gmail Warehouse
  definitionId: 3b9e6a41-8c07-4f5d-a2d8-91c4e7f06b25
  connectorType: destination
  connectorSubtype: database
  dockerRepository: gmail-warehouse/destination-warehouse
  dockerImageTag: 1.1.0
  license: MIT
  documentationUrl: https://duckdb.org/docs/
  githubIssueLabel: destination-warehouse
  releaseStage: alpha
  supportLevel: community
  supportsRefreshes: true
  tags:
    - language:python
    - cdk:python
