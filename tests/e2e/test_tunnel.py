"""The dashboard of a compute node, through a real `ssh -L` from the login node."""
import json

from cluster import Session, installed_rig
from harness import MPICH, wait_for

CURL = "curl -fsS http://localhost:8080/"


def test_the_page_and_its_data_need_no_token_and_any_local_port_will_do():
    with installed_rig(mpis=(MPICH,)) as rig:
        ada = Session(rig)
        ada.output("typewatch run -- mpiexec.mpich -n 2 lopsided-mpich 500", node="n1")
        ada.spawn("exec ssh -L 8080:127.0.0.1:24897 -N n1")
        assert 'src="js/main.js"' in wait_for(lambda: ada.execute(CURL).stdout, "the tunnel")
        through_tunnel = json.loads(ada.output(f"{CURL}api/v1/jobs/latest"))
        assert through_tunnel["counts"] == ada.json("typewatch status --json", "n1")["counts"]
        assert through_tunnel["counts"]["live"] >= 500
