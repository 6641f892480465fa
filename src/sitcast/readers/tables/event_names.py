"""What the columns of event tables are called."""

from sitcast.readers.tables.exported_logs import MESSAGE
from sitcast.readers.tables.names import keys
from sitcast.readers.tables.time_columns import ZONE_COLUMNS

# A row's value is the first that it has among these.
USUAL = {
    "time": keys(
        "_time @timestamp timestamp time_stamp datetime date_time event_time event_timestamp ts time_generated "
        "generated_time utc_time date time alert_time detection_time detected detected_at occurred_at created_at "
        "created time_created creation_time event_date log_time receive_time start_time first_seen first_activity "
        "date_and_time epoch when"
    ),
    "signature": keys(
        "alert.signature data.alert.signature suricata.eve.alert.signature signature signature_name sig_name "
        "kibana.alert.rule.name rule.name rule.description alert_name alert_title alert_message threat_name "
        "threat/content_name attack_name event_name search_name finding_info.title"
    ),
    "rule": keys("alert.signature_id data.alert.signature_id signature_id sig_id sid rule.id event_code event.code"),
    "category": keys(
        "alert.category data.alert.category rule.category category classification classtype attack_type attack_cat "
        "attack_category threat_category alert_type rule.groups"
    ),
    "severity": keys(
        "alert.severity data.alert.severity suricata.eve.alert.severity kibana.alert.severity severity severity_level "
        "severity_label event.severity_label severity_name urgency priority prio rule.level event.severity severity_id "
        "threat_level risk_level risk sev cvss risk_score"
    ),
    "action": keys(
        "alert.action data.alert.action action act action_taken device_action event.action disposition verdict "
        "inline_result"
    ),
    "outcome": keys("event.outcome outcome result status keywords"),
    "kind": keys("event.kind event_type"),
    "protocol": keys("network.transport transport proto protocol ip_protocol data.proto"),
    "source": keys(
        "source_ip src_ip src_addr source_address source_ip_address src_ip_addr src_address srcstr src client_ip "
        "attacker_ip attacker remote_ip remote_addr id.orig_h ip_src data.srcip src_endpoint.ip src_host source_host"
    ),
    "source_port": keys(
        "source_port src_port sport spt client_port remote_port id.orig_p data.srcport src_endpoint.port"
    ),
    "target": keys(
        "destination_ip dest_ip dst_ip dst_addr dest_addr destination_address destination_ip_address dst_ip_addr "
        "dst_address dest_address target_ip victim_ip server_ip local_ip id.resp_h ip_dst data.dest_ip data.dstip "
        "dst_endpoint.ip dest dst destination target victim dest_host dst_host destination_host target_host"
    ),
    "target_port": keys(
        "destination_port dest_port dst_port dport dpt target_port server_port local_port id.resp_p data.dest_port "
        "data.dstport dst_endpoint.port port"
    ),
    "host": keys(
        "agent.ip host_ip host hostname computer computer_name device_name asset endpoint machine agent.name "
        "machine_name affected_host compromised_entity impacted_assets"
    ),
    "service": keys("service app application"),
    "sensor": keys("sensor sensor_name sensor_id observer.name observer.hostname dvc"),
    "site": keys("site"),
    "count": keys("count cnt event_count alert_count repeat_count occurrences hits"),
    "bytes": keys("bytes total_bytes network.bytes"),
}
SOURCE_WORDS = r"\b(?:src|source|origin|orig|attacker|client|initiator)\b"
TARGET_WORDS = r"\b(?:dst|dest|destination|target|victim|impacted|responder)\b"
_NOT_THE_PACKETS = r"(?!.*\b(?:nat|translated|xlate|log|sensor|device|observer)\b)"
# Where a field has no usual column, the first whose words match and whose cells fit.
BY_WORDS = {
    "time": r"^(?!.*\b(?:last|updated?|modified|closed|resolved|expir\w+)\b).*\b(?:date|time|datetime|timestamp)\b",
    "signature": r"\bsignature$|\b(?:alert|threat|attack|protection|detection|finding) (?:name|title|description)$",
    "category": r"\b(?:category|classification)$",
    "severity": r"\bseverity\b",
    "action": r"\baction$",
    "source": f"^{_NOT_THE_PACKETS}.*{SOURCE_WORDS}",
    "target": f"^{_NOT_THE_PACKETS}.*{TARGET_WORDS}",
    "source_port": rf"^{_NOT_THE_PACKETS}(?=.*\bport\b).*{SOURCE_WORDS}",
    "target_port": rf"^{_NOT_THE_PACKETS}(?=.*\bport\b).*{TARGET_WORDS}",
}
# These often mean something else, so one counts only where the field has no other column.
AMBIGUOUS = {
    "signature": keys(
        "alert rule threat attack msg title name note summary description message activity common_event event"
    ),
    "category": keys("event.category class type event_type"),
    "severity": keys("level log.level loglevel magnitude"),
    "action": keys("blocked is_blocked"),
    "source": keys("source from client ip ip_address address"),
}
WRITERS = keys("event.module event.dataset observer.product sourcetype")
KNOWN = {
    *MESSAGE,
    *WRITERS,
    *ZONE_COLUMNS,
    *(name for table in (USUAL, AMBIGUOUS) for names in table.values() for name in names),
}
ALERT_WORDS = keys("alert rule threat attack")
