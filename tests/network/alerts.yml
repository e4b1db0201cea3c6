rule_files: [../../conf/alerts.yml]
tests:
  - interval: 5m
    input_series:
      - {series: 'gpu_nhc_check_status{instance="a",check="gpu.ecc",device="gpu3"}', values: 0 3x9}
      - {series: 'gpu_nhc_check_status{instance="a",check="gpu.lost",device="gpu4"}', values: 0 2x9}
      - {series: 'gpu_nhc_check_status{instance="a",check="pci.acs"}', values: 1x10}
      - {series: 'gpu_nhc_drain_limit_reached{instance="a"}', values: 0 0 1x8}
      - {series: 'gpu_nhc_held{instance="a"}', values: 0 0 1x8}
      - {series: 'gpu_nhc_last_run_timestamp_seconds{instance="a"}', values: 0x10}
      - {series: 'gpu_nhc_last_run_timestamp_seconds{instance="b"}', values: 0+300x10}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 9m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="GpuNhcFault"}', value: 1}
          - {labels: '{alertname="GpuNhcBlind"}', value: 1}
          - {labels: '{alertname="GpuNhcDrainLimitReached"}', value: 1}
          - {labels: '{alertname="GpuNhcNodeHeld"}', value: 1}
          - {labels: '{alertname="GpuNhcNotRunning"}', value: 1}
