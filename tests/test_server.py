import httpx2


def test_a_fresh_installation_serves_and_reports_health(fresh):
    server = fresh.serve()

    assert httpx2.get(f"{server.url}/healthz").json()["status"] == "ok"
    assert httpx2.get(f"{server.url}/static/admin/css/base.css").status_code == 200
    assert httpx2.get(f"{server.url}/console/login/").status_code == 200


def test_a_server_shares_the_database(live, owner):
    assert live.manage("create_token", "acme", "owner", "x").stdout.startswith("hw_")
    assert owner.user.tokens.count() == 1
