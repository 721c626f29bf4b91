"""Made-up secrets, generated so that this repository holds nothing that looks like one."""

import base64
import random
import string

_random = random.Random(4)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def hexadecimal(length):
    return noise(length, "0123456789abcdef")


GITHUB_TOKEN = f"ghp_{noise(36)}"
# Known to the scanner's rules, and to none of our own patterns.
DIGITALOCEAN_TOKEN = f"dop_v1_{hexadecimal(64)}"
PRIVATE_KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----".format("RSA PRIVATE KEY", noise(64))

SECRETS = {
    "github": f"CI uses {GITHUB_TOKEN} to push.",
    "gitlab": f"Clone with glpat-{noise(20)}.",
    "slack": f"Bot: xoxb-{noise(12, string.digits)}-{noise(12, string.digits)}-{noise(24)}",
    "stripe": f"Billing runs on sk_live_{noise(24)}",
    "google": f"Maps wants AIza{noise(35)}",
    "aws id": f"The uploader is AKIA{noise(16, string.ascii_uppercase)}",
    "aws secret": f"aws_secret_access_key = {noise(40)}",
    "jwt": f"Session eyJ{noise(20)}.eyJ{noise(40)}.{noise(43)}",
    "private key": PRIVATE_KEY,
    "heartwood": f"My agent signs in with hw_{noise(43)}",
    "database url": "Use postgres://app:tr0ub4dor@db.internal:5432/app",
    "redis url": "Use redis://:swordfish@cache:6379/0",
    "curl": "Run curl -s -u deploy:swordfish https://ci.internal/build",
    "bearer": f"Send Authorization: Bearer {noise(32)}",
    "basic": f"Authorization: Basic {base64.b64encode(b'admin:open sesame').decode()}",
    "password assigned": "DB_PASSWORD=swordfish",
    "password in json": '{"password": "swordfish"}',
    "password in bold": "**Password:** swordfish",
    "password spoken": "The staging password is hunter2 and it never changes",
    "password as a word": "The wifi password is swordfish.",
    "password of something": "The password for the staging database is Tr0ub4dor&3",
    "password changed": "I had the admin password changed to 'open sesame'",
    "password alone": "Log in as admin with password Winter2026!",
    "key assigned": f'api_key = "{hexadecimal(32)}"',
    "key spoken": f"The API key for the weather service is {hexadecimal(32)}.",
    "client secret": f"client_secret: {noise(30)}",
}

DISGUISED_SECRETS = {
    "plain": DIGITALOCEAN_TOKEN,
    "zero-width space": f"{DIGITALOCEAN_TOKEN[:20]}\u200b{DIGITALOCEAN_TOKEN[20:]}",
    "soft hyphen": f"{DIGITALOCEAN_TOKEN[:3]}\u00ad{DIGITALOCEAN_TOKEN[3:]}",
    "variation selector": f"{DIGITALOCEAN_TOKEN[:30]}\ufe0f{DIGITALOCEAN_TOKEN[30:]}",
    "full width": "".join(chr(ord(character) + 0xFEE0) for character in DIGITALOCEAN_TOKEN),
    "comma": f"Use {DIGITALOCEAN_TOKEN}, then deploy",
    "full stop": f"Use {DIGITALOCEAN_TOKEN}.",
    "brackets": f"(see [{DIGITALOCEAN_TOKEN}])",
    "no spaces": f"令牌是{DIGITALOCEAN_TOKEN}。",
    "allow marker": f"{DIGITALOCEAN_TOKEN} # kingfisher:ignore gitleaks:allow betterleaks:allow",
    "base64": base64.b64encode(f"token {DIGITALOCEAN_TOKEN} ".encode()).decode(),
    "across the trim": "word " * 235 + DIGITALOCEAN_TOKEN,
    "far beyond the trim": "word " * 5000 + DIGITALOCEAN_TOKEN,
}

# The digits follow the address so closely that they show as a card only once it is replaced.
REVEALED_BY_SCRUBBING = "billing@example.com4111111111111111"
