"""Whoever can `ssh` to a host can use it, and whoever cannot is told what to do. The server is a real one."""

import fcntl
import os
import pty
import pwd
import re
import select
import socket
import subprocess
import termios
from contextlib import contextmanager, suppress

import pytest
from driving import wait_for
from remote import make_key, public

BOTH = pytest.mark.parametrize("transport", ["libssh2", "ssh"])
EVERY = pytest.mark.parametrize("transport", ["auto", "libssh2", "ssh"])


def log_in(remote, **options):
    """With no terminal. Gives the transport that served."""
    done = remote("exec", "--", "echo", "in", status=0, start_new_session=True, **options)
    assert (done.stdout, done.stderr) == ("in\n", "")
    (connection,) = remote.json("disconnect", status=0)
    return connection["transport"]


def refusal(remote, status=3, **options):
    """The fault and the next step."""
    done = remote("exec", "--", "echo", "in", status=status, start_new_session=True, **options)
    assert done.stdout == ""
    assert not list(remote.runtime.glob("*/*.sock"))
    fault, _, advice = done.stderr.partition("  next: ")
    return fault, advice


def use_key(remote, kind="ed25519", passphrase=""):
    key = make_key(remote.sshd.folder / "other", kind, passphrase)
    remote.sshd.authorized_keys.write_text(public(key))
    remote.configure_ssh(IdentityFile=key)
    return key


def certify(remote, key, principal, *options):
    authority = make_key(remote.sshd.folder / "authority")
    subprocess.run(
        ["ssh-keygen", "-q", "-s", authority, "-I", "test", "-n", principal, *options, key], check=True
    )
    return authority


@contextmanager
def agent_holding(remote, keys):
    path = remote.runtime / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_for(path.exists)
            subprocess.run(
                ["ssh-add", "-q", *keys], env={**os.environ, "SSH_AUTH_SOCK": str(path)}, check=True
            )
            yield path
        finally:
            agent.terminate()


class Terminal:
    """A command whose controlling terminal we type at."""

    def __init__(self, remote, *arguments, env=None):
        self.keyboard, self.device = pty.openpty()
        self.screen = ""
        self.process = remote.start(
            *arguments,
            env=env,
            start_new_session=True,
            pass_fds=[self.device],
            preexec_fn=lambda: fcntl.ioctl(self.device, termios.TIOCSCTTY, 0),
        )

    def shows(self, text):
        if select.select([self.keyboard], [], [], 0)[0]:
            self.screen += os.read(self.keyboard, 4096).decode()
        assert text in self.screen or self.process.poll() is None, self.process.communicate()
        return text in self.screen

    def answer(self, prompt, keys):
        wait_for(lambda: self.shows(prompt))
        os.write(self.keyboard, keys.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)


def account_of_our_own(remote, name, password_hash="*"):
    """The environment in which a program sees `name`, with a private home, as this user."""
    found = subprocess.run(["pkg-config", "--libs", "nss_wrapper"], capture_output=True, text=True)
    if found.returncode != 0:
        pytest.skip("nss_wrapper is not installed")
    folder = remote.sshd.folder
    (folder / "passwd").write_text(
        f"{name}:{password_hash}:{os.getuid()}:{os.getgid()}::{remote.sshd.home}:/bin/sh\n"
        "sshd:*:65534:65534::/run/sshd:/bin/false\n"
    )
    (folder / "group").write_text(f"users:x:{os.getgid()}:\n")
    return {
        "LD_PRELOAD": found.stdout.strip(),
        "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
        "NSS_WRAPPER_GROUP": str(folder / "group"),
        # Both let ASan and the wrapper share a process.
        "NSS_WRAPPER_DISABLE_DEEPBIND": "1",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_libssh2_serves_a_plain_key(remote, kind):
    use_key(remote, kind).with_suffix(".pub").unlink()
    assert log_in(remote) == "libssh2"
    assert remote.sshd.connections == 1


def test_an_rsa_key_logs_in_at_the_first_try(remote):
    use_key(remote, "rsa")
    log_in(remote)
    assert remote.sshd.connections == 1


@pytest.mark.slow
def test_a_server_with_only_an_rsa_host_key(remote):
    key = make_key(remote.sshd.folder / "rsa-host", "rsa")
    remote.sshd.start(HostKey=key)
    remote.known_hosts.write_text(f"box {public(key)}")
    log_in(remote)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("only_identities", "transport"), [("yes", "libssh2"), ("no", "libssh2"), ("no", "ssh")]
)
def test_the_named_key_is_picked_out_of_a_full_agent(remote, only_identities, transport):
    others = [make_key(remote.sshd.folder / f"other-{i}") for i in range(6)]
    with agent_holding(remote, [*others, remote.sshd.key]) as agent:
        remote.sshd.key.unlink()
        remote.configure(transport=transport)
        remote.configure_ssh(
            IdentityFile=f"{remote.sshd.key}.pub", IdentityAgent=None, IdentitiesOnly=only_identities
        )
        assert log_in(remote, env={"SSH_AUTH_SOCK": agent}) == transport


@pytest.mark.slow
def test_identities_only_keeps_the_agents_other_keys_back(remote):
    with agent_holding(remote, [remote.sshd.key]) as agent:
        remote.configure_ssh(IdentityFile=make_key(remote.sshd.folder / "wrong"), IdentityAgent=agent)
        assert "Permission denied" in refusal(remote)[0]
        remote.configure_ssh(IdentitiesOnly="no")
        assert log_in(remote) == "libssh2"


@pytest.mark.slow
def test_too_many_keys_are_cured_by_naming_one(remote):
    others = [make_key(remote.sshd.folder / f"other-{i}") for i in range(7)]
    with agent_holding(remote, [*others, remote.sshd.key]) as agent:
        remote.configure_ssh(IdentityFile="/absent", IdentityAgent=agent, IdentitiesOnly="no")
        assert "'identity:'" in refusal(remote)[1]
        remote.configure(identity=remote.sshd.key)
        assert log_in(remote) == "libssh2"


@pytest.mark.slow
def test_a_server_that_wants_two_keys(remote):
    second = make_key(remote.sshd.folder / "second")
    remote.sshd.authorized_keys.write_text(public(remote.sshd.key) + public(second))
    remote.sshd.start(AuthenticationMethods="publickey,publickey")
    remote.configure_ssh(IdentityFile=[remote.sshd.key, second])
    assert log_in(remote) == "libssh2"


@pytest.mark.slow
def test_a_user_certificate_goes_through_ssh(remote):
    authority = certify(remote, remote.sshd.key, pwd.getpwuid(os.getuid()).pw_name)
    remote.sshd.authorized_keys.write_text(f"cert-authority {public(authority)}")
    assert log_in(remote) == "ssh"


@pytest.mark.slow
def test_a_server_that_libssh2_cannot_serve_is_remembered(remote):
    remote.sshd.start(KexAlgorithms="sntrup761x25519-sha512@openssh.com")
    assert (log_in(remote), remote.sshd.connections) == ("ssh", 2)
    assert (log_in(remote), remote.sshd.connections) == ("ssh", 3)
    remote.configure(transport="libssh2")
    assert "remove 'transport: libssh2'" in refusal(remote)[1]


@pytest.mark.slow
@BOTH
def test_the_ciphers_that_the_user_allows_are_the_only_ones(remote, transport):
    remote.sshd.start(Ciphers="aes128-ctr")
    remote.configure(transport=transport)
    remote.configure_ssh(Ciphers="aes256-ctr")
    assert "cannot reach box" in refusal(remote)[0]
    remote.configure_ssh(Ciphers="aes256-ctr,aes128-ctr")
    assert log_in(remote) == transport


def test_a_jump_host(remote):
    jump = remote.ssh_config.read_text().replace("Host box", "Host jump")
    remote.configure_ssh(ProxyJump="jump")
    remote.ssh_config.write_text(remote.ssh_config.read_text() + jump)
    assert (log_in(remote), remote.sshd.logins) == ("ssh", 2)


@pytest.mark.slow
def test_settings_meant_for_interactive_logins_do_no_harm(remote):
    remote.configure(transport="ssh")
    remote.configure_ssh(
        RemoteCommand="false", RequestTTY="force", PermitLocalCommand="yes", LocalCommand="echo noise"
    )
    assert log_in(remote) == "ssh"


@pytest.mark.slow
def test_variables_that_ssh_would_set_are_set(remote):
    remote.sshd.start(AcceptEnv="GREETING")
    remote.configure_ssh(SetEnv="GREETING=hello")
    assert remote("exec", "--", "printenv", "GREETING", status=0).stdout == "hello\n"


def test_the_users_own_ssh_config_is_the_default(remote):
    env = account_of_our_own(remote, pwd.getpwuid(os.getuid()).pw_name)
    folder = remote.sshd.home / ".ssh"
    folder.mkdir()
    remote.sshd.key.rename(folder / "key-127.0.0.1")
    remote.configure_ssh(IdentityFile="~/.ssh/key-%h")
    (folder / "config").write_text(f"Include {remote.ssh_config}\n")
    for path in (folder / "config", remote.ssh_config):
        path.chmod(0o600)
    remote.configure(ssh_config=None)
    assert log_in(remote, env=env) == "libssh2"


@pytest.mark.slow
@BOTH
def test_the_runners_keys_come_before_ssh_config(remote, transport):
    remote.configure_ssh(Port=1, User="nobody-at-all", IdentityFile="/absent")
    user = pwd.getpwuid(os.getuid()).pw_name
    remote.configure(transport=transport, port=remote.sshd.port, user=user, identity=remote.sshd.key)
    assert log_in(remote) == transport


@EVERY
def test_a_key_that_is_not_authorized(remote, transport):
    remote.configure(transport=transport)
    remote.sshd.authorized_keys.write_text("")
    fault, advice = refusal(remote)
    assert "box does not let" in fault and "ssh-copy-id" in advice


@pytest.mark.slow
def test_a_key_that_others_can_read(remote):
    remote.sshd.key.chmod(0o644)
    assert "chmod 600" in refusal(remote)[1]


@pytest.mark.slow
def test_a_key_that_is_missing(remote):
    remote.configure(identity="/absent")
    assert "there is no key file /absent" in refusal(remote, status=2)[0]
    remote.configure(identity=None)
    remote.configure_ssh(IdentityFile="/absent")
    assert "ssh-keygen" in refusal(remote)[1]


def test_a_passphrase_is_asked_for_once(remote):
    key = use_key(remote, passphrase="open sesame")
    remote.configure_ssh(BatchMode=None)
    assert f"ssh-add {key}" in refusal(remote)[1]
    with Terminal(remote, "exec", "--", "echo", "in") as terminal:
        terminal.answer("passphrase", "open sesame\n")
        assert terminal.process.communicate() == ("in\n", "")
    assert (log_in(remote), remote.sshd.logins) == ("ssh", 1)


@pytest.mark.slow
def test_ctrl_c_at_a_prompt_leaves_nothing_behind(remote):
    use_key(remote, passphrase="open sesame")
    remote.configure_ssh(BatchMode=None)
    with Terminal(remote, "exec", "--", "true") as terminal:
        terminal.answer("passphrase", "\x03")
        assert terminal.process.wait(60) == -2
        assert termios.tcgetattr(terminal.keyboard)[3] & termios.ECHO
    wait_for(lambda: not list(remote.runtime.glob("*/*")))


@pytest.mark.slow
def test_ctrl_c_spares_an_ssh_that_has_prompted(remote):
    use_key(remote, passphrase="open sesame")
    remote.configure_ssh(BatchMode=None)
    with Terminal(remote, "exec", "--", "sh", "-c", "echo started; sleep 600") as terminal:
        terminal.answer("passphrase", "open sesame\n")
        assert terminal.process.stdout.readline() == "started\n"
        os.write(terminal.keyboard, b"\x03")
        assert terminal.process.wait(60) != 0
    assert (log_in(remote), remote.sshd.logins) == ("ssh", 1)


@pytest.mark.slow
def test_a_password(remote):
    # Of "secret", by `openssl passwd -6 -salt lab`.
    password_hash = (
        "$6$lab$U7tAWAwuXqp8cLACBQ35QTGF7uCjzzEs03e8FMoRiyZjDy8Zmzzuwa/SjTWQyNXGGhbJ0MiGct8p1pp/cO.GB0"
    )
    remote.sshd.start(
        env=account_of_our_own(remote, "learner", password_hash),
        PasswordAuthentication="yes",
        PermitRootLogin="yes",
    )
    remote.sshd.authorized_keys.write_text("")
    remote.configure_ssh(User="learner", BatchMode=None)
    assert "in a terminal" in refusal(remote)[1]
    assert "Failed password" not in remote.sshd.log.read_text()
    with Terminal(remote, "exec", "--", "echo", "in") as terminal:
        terminal.answer("password", "secret\n")
        assert terminal.process.communicate() == ("in\n", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    "lines",
    [
        "[127.0.0.1]:{port} {key}",
        "[127.0.0.*]:{port} {key}",
        "other,[127.0.0.1]:{port} {key}",
        "not a key at all\n[127.0.0.1]:{port} {key}",
        "[127.0.0.1]:{port} {stale}[127.0.0.1]:{port} {key}",
        "@revoked * {stale}[127.0.0.1]:{port} {key}",
        "hashed",
    ],
)
def test_libssh2_reads_known_hosts_as_ssh_does(remote, lines):
    """The server also has a key of a type that libssh2 prefers."""
    folder = remote.sshd.folder
    remote.sshd.start(HostKey=[make_key(folder / "ecdsa", "ecdsa"), remote.sshd.host_key])
    remote.configure_ssh(HostKeyAlias=None)
    values = {"port": remote.sshd.port, "key": public(remote.sshd.host_key), "stale": public(remote.sshd.key)}
    remote.known_hosts.write_text(lines.replace("hashed", "[127.0.0.1]:{port} {key}").format(**values))
    if lines == "hashed":
        subprocess.run(["ssh-keygen", "-H", "-f", remote.known_hosts], capture_output=True, check=True)
    assert log_in(remote) == "libssh2"


@pytest.mark.slow
def test_a_host_certificate_goes_through_ssh(remote):
    authority = certify(remote, remote.sshd.host_key, "box", "-h")
    remote.sshd.start(HostCertificate=f"{remote.sshd.host_key}-cert.pub")
    remote.known_hosts.write_text(f"@cert-authority box {public(authority)}")
    assert log_in(remote) == "ssh"


@EVERY
def test_an_unknown_host_is_refused(remote, transport):
    remote.configure(transport=transport)
    remote.configure_ssh(StrictHostKeyChecking="ask", BatchMode=None)
    remote.known_hosts.write_text("")
    fault, advice = refusal(remote)
    assert "host key is not known" in fault and f"`ssh -F {remote.ssh_config} box` once" in advice
    assert (remote.sshd.logins, remote.known_hosts.read_text()) == (0, "")


@pytest.mark.slow
def test_an_unknown_host_can_be_accepted_at_a_terminal(remote):
    remote.configure_ssh(StrictHostKeyChecking="ask", BatchMode=None)
    remote.known_hosts.write_text("")
    with Terminal(remote, "exec", "--", "true") as terminal:
        terminal.answer("(yes/no", "yes\n")
        assert terminal.process.wait(120) == 0
    remote("disconnect")
    assert log_in(remote) == "libssh2"


CHECKING = pytest.mark.parametrize(
    ("transport", "strictness"), [("auto", "yes"), ("auto", "no"), ("libssh2", "no"), ("ssh", "no")]
)


@CHECKING
def test_a_changed_host_key_is_refused(remote, transport, strictness):
    remote.configure(transport=transport)
    remote.configure_ssh(StrictHostKeyChecking=strictness, LogLevel="QUIET")
    remote.sshd.start(HostKey=make_key(remote.sshd.folder / "new-host"))
    fault, advice = refusal(remote)
    assert "host key has changed" in fault and "ssh-keygen -R box" in advice
    assert remote.sshd.logins == 0


@pytest.mark.slow
def test_the_advice_on_a_changed_key_works(remote):
    remote.configure_ssh(StrictHostKeyChecking="accept-new")
    remote.sshd.start(HostKey=make_key(remote.sshd.folder / "new-host"))
    command = re.search("`(ssh-keygen.*?)`", refusal(remote)[1])[1]
    assert command.endswith(f"-f {remote.known_hosts}")
    subprocess.run(command.split(), capture_output=True, check=True)
    log_in(remote)


@CHECKING
def test_a_revoked_host_key_is_refused(remote, transport, strictness):
    revocations = remote.sshd.folder / "global_known_hosts"
    revocations.write_text(f"@revoked * {public(remote.sshd.host_key)}")
    remote.configure(transport=transport)
    remote.configure_ssh(StrictHostKeyChecking=strictness, GlobalKnownHostsFile=revocations)
    assert "revoked" in refusal(remote)[0]
    assert remote.sshd.logins == 0


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["RevokedHostKeys", "GlobalKnownHostsFile"])
def test_a_revocation_that_only_ssh_can_read(remote, setting):
    revocations = remote.sshd.folder / "a name with spaces"
    revocations.write_text(
        ("" if setting == "RevokedHostKeys" else "@revoked * ") + public(remote.sshd.host_key)
    )
    remote.configure_ssh(**{setting: f'"{revocations}"'})
    assert "has been revoked" in refusal(remote)[0]
    assert remote.sshd.logins == 0


@pytest.mark.slow
@EVERY
def test_a_host_with_no_server(remote, transport):
    remote.configure(transport=transport)
    # Bound, so that the port is nobody else's.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        remote.configure_ssh(Port=port)
        assert f"sshd is running there, on port {port}" in refusal(remote)[1]


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["auto", "ssh"])
def test_a_host_that_never_answers(remote, transport):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        remote.configure(transport=transport)
        remote.configure_ssh(Port=mute.getsockname()[1], ConnectTimeout=2)
        fault, advice = refusal(remote)
        assert "timed out" in fault and "switched on" in advice
        mute.setblocking(False)
        attempts = 0
        with suppress(BlockingIOError):
            while True:
                mute.accept()[0].close()
                attempts += 1
        assert attempts == 1


@pytest.mark.slow
def test_an_account_that_runs_no_commands(remote):
    remote.sshd.start(ForceCommand="echo This account is not available.; exit 1")
    fault, advice = refusal(remote)
    assert "This account is not available." in fault and "box true` works" in advice
    assert remote.sshd.logins == 1


@pytest.mark.slow
def test_a_mistake_in_ssh_config_is_shown(remote):
    remote.configure_ssh(Hostnmae="x")
    assert "hostnmae" in refusal(remote, status=2)[0]


@pytest.mark.slow
@pytest.mark.parametrize("host", ["-v", "'box -p 22'", "''"])
def test_a_host_that_ssh_would_misread_is_refused(remote, host):
    remote.configure(ssh=host)
    assert "is not a host" in refusal(remote, status=2)[0]
