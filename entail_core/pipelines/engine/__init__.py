"""How work runs on Ray: sessions, resources, stages and retries. It knows no job."""
