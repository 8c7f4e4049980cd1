metadataSpecVersion: "1.0"
data:
  name: Gmail
  definitionId: 7c1f5b0e-3d52-4a8e-9b47-52e6c0a9d1f3
  connectorType: source
  connectorSubtype: api
  dockerRepository: gmail-warehouse/source-gmail
  dockerImageTag: 1.1.0
  license: MIT
  documentationUrl: https://developers.google.com/workspace/gmail/api/guides
  githubIssueLabel: source-gmail
  releaseStage: alpha
  supportLevel: community
  allowedHosts:
    hosts:
      - admin.googleapis.com
      - gmail.googleapis.com
      - oauth2.googleapis.com
  tags:
    - language:python
    - cdk:python
