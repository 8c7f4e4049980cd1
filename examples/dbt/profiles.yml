mail_and_crm:
  target: local
  outputs:
    local:
      type: duckdb
      # dbt's own file. The warehouse is never opened, so a sync can run at the same time.
      path: crm.duckdb
