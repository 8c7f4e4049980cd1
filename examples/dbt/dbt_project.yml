name: mail_and_crm
profile: mail_and_crm

flags:
  send_anonymous_usage_stats: false

models:
  mail_and_crm:
    +materialized: table
