"""Reads documents from OpenSearch, the Wazuh indexer and Elasticsearch."""
