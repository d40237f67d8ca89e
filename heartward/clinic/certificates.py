"""TLS certificates for a site that has none: its own authority, and a server certificate signed by it."""

import ipaddress
import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import tomlkit
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from heartward.core.clock import DAY, from_datetime, to_datetime
from heartward.core.errors import InputError
from heartward.storage.settings import FILE_NAME, load_settings
from heartward.storage.site import Site

FOLDER = "certificates"
AUTHORITY = f"{FOLDER}/authority.pem"
AUTHORITY_DAYS = 3650
SERVER_DAYS = 825
"""The longest that Apple's systems accept from a private authority."""
RENEW_WITHIN = 30 * DAY
_AUTHORITY_KEY = f"{FOLDER}/authority-key.pem"
_SERVER = {"certificate": f"{FOLDER}/server.pem", "key": f"{FOLDER}/server-key.pem"}
_AUTHORITY_NAME = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "heartward site authority")])
_SERVER_NAME = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "heartward")])
_SIGNING_ONLY = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


def make_certificates(home: Path, hosts: Sequence[str], now: int) -> None:
    """Also turns TLS on in the settings. Run again, it keeps the authority, so devices need nothing new."""
    load_settings(home)
    names = [_name(host) for host in dict.fromkeys([*hosts, "localhost", "127.0.0.1"])]
    (home / FOLDER).mkdir(exist_ok=True)
    signer = _authority(home, now)
    key = _new_key(home / _SERVER["key"])
    server = (
        _builder(_SERVER_NAME, key, signer, now, SERVER_DAYS)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )
    _save(server, signer, home / _SERVER["certificate"])
    settings = tomlkit.parse((home / FILE_NAME).read_text("utf-8-sig"))
    for table in ("web", "mqtt"):
        settings.setdefault(table, {}).update(_SERVER)
    (home / FILE_NAME).write_text(settings.as_string(), "utf-8")


def own_authority(site: Site) -> Path | None:
    """What a device must trust, if the MQTT endpoint's certificate was made here."""
    mqtt = site.settings.mqtt
    made_here = mqtt.url == "builtin:" and mqtt.certificate == Path(_SERVER["certificate"])
    return site.home.absolute() / AUTHORITY if made_here else None


def certificate_expiry(file: Path) -> int:
    return min(from_datetime(each.not_valid_after_utc) for each in x509.load_pem_x509_certificates(file.read_bytes()))


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not host.isascii() or not host.replace(".", "").replace("-", "").isalnum():
            raise InputError(f"{host!r} is not a host name or an IP address") from None
        return x509.DNSName(host)


def _authority(home: Path, now: int) -> ec.EllipticCurvePrivateKey:
    if (home / AUTHORITY).exists():
        key = serialization.load_pem_private_key((home / _AUTHORITY_KEY).read_bytes(), None)
        if not isinstance(key, ec.EllipticCurvePrivateKey):
            raise InputError(f"{home / _AUTHORITY_KEY} was not made by this command")
        return key
    key = _new_key(home / _AUTHORITY_KEY)
    authority = (
        _builder(_AUTHORITY_NAME, key, key, now, AUTHORITY_DAYS)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_SIGNING_ONLY, critical=True)
    )
    _save(authority, key, home / AUTHORITY)
    return key


def _new_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(pem)
    return key


def _builder(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, signer: ec.EllipticCurvePrivateKey, now: int, days: int
) -> x509.CertificateBuilder:
    # From yesterday, for devices whose clocks are a little behind.
    start = to_datetime(now) - timedelta(days=1)
    return (
        x509.CertificateBuilder(_AUTHORITY_NAME, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=days))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )


def _save(builder: x509.CertificateBuilder, signer: ec.EllipticCurvePrivateKey, path: Path) -> None:
    path.write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
