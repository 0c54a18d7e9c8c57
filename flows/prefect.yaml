# The weekly run on a team's work pool, in place of `hemelake schedule`. See docs/operations.md.
name: hemelake
deployments:
  - name: weekly
    entrypoint: hemelake.flows.main_job:main_job
    schedules:
      - {cron: "0 3 * * 3", timezone: UTC}
    work_pool:
      name: hemelake
      job_variables:
        env:
          HEMELAKE_LAKE: "{{ $HEMELAKE_LAKE }}"
