"""Which addresses belong to the public internet. Nothing here touches the network."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Some releases of Python call parts of the first three global. The last is Azure's host agent.
_ALSO_PRIVATE = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")]
_LOCAL_DOMAINS = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa")


def is_public(address: Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _ALSO_PRIVATE)


def address_in(host: str) -> Address | None:
    """The address that a host spells out, in any form that a resolver takes: `127.1`, `0x7f000001`, `2130706433`."""
    host = host.removesuffix(".")
    with suppress(ValueError):
        return ip_address(host)
    if re.fullmatch(r"[0-9a-fx.]+", host, re.IGNORECASE):
        with suppress(OSError):
            return IPv4Address(socket.inet_aton(host))
    return None


def is_plainly_private(host: str) -> bool:
    """What can be told without a look-up."""
    if (address := address_in(host)) is not None:
        return not is_public(address)
    name = host.lower().removesuffix(".")
    return "." not in name or name.endswith(_LOCAL_DOMAINS)
