mail_and_crm:
  target: local
  outputs:
    local:
      type: duckdb
      # dbt's own file. The warehouse is never opened, so a sync can run at the same time.
      path: crm.duckdb
      config_options:
        storage_compatibility_version: v1.4.0  # so that PyAirbyte's DuckDB can open it too
