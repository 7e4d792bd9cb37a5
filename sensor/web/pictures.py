"""Serves an alert's picture to a webhook's receiver. The address needs no token, and opens nothing else."""

import hmac

from fastapi import APIRouter, HTTPException, Response

from sensor.outputs import links
from sensor.outputs.status import Host


def routes(host: Host) -> APIRouter:
    router = APIRouter()

    @router.api_route("/pictures/{alert}/{proof}.jpg", methods=["GET", "HEAD"])
    def picture(alert: str, proof: str) -> Response:
        is_well_formed = links.PICTURE_PATH.fullmatch(f"/pictures/{alert}/{proof}.jpg")
        jpeg = links.picture(host.settings, alert) if is_well_formed else None
        if jpeg is None or not hmac.compare_digest(proof, links.proof(jpeg)):
            raise HTTPException(404, "there is no such picture, or it has expired")
        return Response(jpeg, media_type="image/jpeg", headers={"Cross-Origin-Resource-Policy": "cross-origin"})

    return router
