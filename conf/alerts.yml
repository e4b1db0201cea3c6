# Alert rules for gpu-nhc's metrics. They assume a health run about every five minutes.
groups:
  - name: gpu-nhc
    rules:
      - alert: GpuNhcFault
        expr: gpu_nhc_check_status == 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.check }} fails on {{ $labels.instance }} {{ $labels.device }}'
      - alert: GpuNhcDrainLimitReached
        expr: count(gpu_nhc_drain_limit_reached == 1) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ $value }} faulty nodes stay in service at drain.limit; look for one cause'
      - alert: GpuNhcNodeHeld
        expr: gpu_nhc_held == 1
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} will not return without an admin'
      - alert: GpuNhcBlind
        expr: gpu_nhc_check_status == 2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.check }} cannot judge {{ $labels.instance }} {{ $labels.device }}'
      - alert: GpuNhcNotRunning
        expr: time() - gpu_nhc_last_run_timestamp_seconds > 1800
        labels: {severity: critical}
        annotations:
          summary: 'No health run has ended on {{ $labels.instance }} for 30 minutes'
