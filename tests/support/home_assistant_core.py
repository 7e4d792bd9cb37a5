"""The real core of Home Assistant, run by its own Python: FOLDER BROKER_PORT HTTP_PORT AUTOMATIONS.

It answers each line of JSON on stdin with one on stdout. Only the integrations named here are loaded, so there is no
front end, discovery of devices, cloud or analytics.
"""

import asyncio
import json
import logging
import sys

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import load_yaml


def keep_to_loopback(event, arguments):
    """Even to learn its own address, Home Assistant would point a socket at a public one."""
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        # paho binds to no address in particular before it connects.
        if isinstance(address, tuple) and address[0] != "127.0.0.1" and address != ("", 0):
            raise PermissionError(f"{address[0]} is not loopback")


async def start(folder, broker_port, http_port, automations):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {})
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    hass.states.async_set("zone.home", "1")  # how many people are at home
    config = {
        "homeassistant": {},
        "http": {"server_host": "127.0.0.1", "server_port": int(http_port)},
        "mqtt": [],
        "event": [],
        "automation": load_yaml(automations),
    }
    for name in config:
        assert await async_setup_component(hass, name, config), name
    await hass.async_start()
    if not hass.config_entries.async_entries("mqtt"):
        form = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
        plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        answers = {"broker": "127.0.0.1", "port": int(broker_port), "other_settings": plain}
        result = await hass.config_entries.flow.async_configure(form["flow_id"], answers)
        assert result["type"] == "create_entry", result["errors"]
    return hass


async def main():
    hass, notifications = await start(*sys.argv[1:]), []
    hass.services.async_register("notify", "mobile_app_my_phone", lambda call: notifications.append(dict(call.data)))
    login = await hass.auth.async_create_refresh_token(await hass.auth.async_create_system_user("phone"))
    while line := await asyncio.to_thread(sys.stdin.readline):
        match json.loads(line):
            case ["call", domain, service, entity]:
                await hass.services.async_call(domain, service, {"entity_id": entity}, blocking=True)
            case ["set", entity, state]:
                hass.states.async_set(entity, state)
        states = {each.entity_id: {**each.attributes, "state": each.state} for each in hass.states.async_all()}
        token = hass.auth.async_create_access_token(login)
        print(json.dumps({"states": states, "notifications": notifications, "token": token}, default=str), flush=True)
    await hass.async_stop()


sys.addaudithook(keep_to_loopback)
logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
asyncio.run(main())
