# Example alert rules for a scrape job named "sitcast".
# The job needs the service's token: authorization: { credentials_file: /etc/prometheus/sitcast-token }
# The first group repeats sitcast's own warnings: leave it out if a [[notify]] channel already sends them.
groups:
  - name: sitcast-warnings
    rules:
      - alert: SitcastIntrusion
        expr: sum without (state) (sitcast_intrusions) > 0
        labels: { severity: critical }
        annotations:
          summary: "A host at site {{ $labels.site }} is probably compromised"
      - alert: SitcastSurge
        # Without the level, so that an escalation does not end one alert and start another.
        expr: sum without (level) (sitcast_open_pages{kind="surge"}) > 0
        labels: { severity: critical }
        annotations:
          summary: "Risk at site {{ $labels.site }} is far above its forecast"
      - alert: SitcastOutlook
        expr: sum without (level) (sitcast_open_pages{kind="outlook"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "High risk has become likely at site {{ $labels.site }}"
      - alert: SitcastSensorSilent
        expr: sitcast_sensor_silent == 1
        labels: { severity: warning }
        annotations:
          summary: "A sensor at site {{ $labels.site }} has been silent for longer than is usual"

  - name: sitcast-service
    rules:
      - alert: SitcastDown
        expr: up{job="sitcast"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "sitcast does not answer, so it warns of nothing"
      - alert: SitcastPartFailing
        expr: sitcast_part_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.part }} is failing; /api/v1/health says why"
      - alert: SitcastBehind
        expr: sitcast_part_behind == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.part }} has had a backlog for half an hour"
      - alert: SitcastAssessmentStalled
        expr: time() - sitcast_part_last_success_timestamp_seconds{part=~"assessment|site .*"} > 900
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.part }} has not finished a round for 15 minutes"
      - alert: SitcastNotificationsStuck
        expr: time() - sitcast_notifications_oldest_timestamp_seconds > 600
        labels: { severity: critical }
        annotations:
          summary: "A message has waited 10 minutes for channel {{ $labels.channel }}"
      - alert: SitcastRecordsFromTheFuture
        expr: sitcast_future_minutes > 10
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Records at site {{ $labels.site }} are dated in the future; check the sensor's clock and tz"
