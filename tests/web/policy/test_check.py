import pytest

from bartizan.errors import InputError
from bartizan.web.policy.check import check_policy

GOOD = '[[exclude]]\npath = "/edit/*"\nfield = "body.html"\nclasses = [\n  "xss",\n]\n'


@pytest.fixture
def check(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "policy.toml").write_bytes(text.encode(encoding))
        return check_policy(tmp_path / "policy.toml")

    return run


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nmode = block #!\n\n", "not TOML"),
        ('\nsecrets = ["a", #!\n', "not TOML"),
        ('mode = "block"\nsensitivty = "low" #!', "did you mean 'sensitivity'"),
        ('secrets = ["""\nmode = 1\n"""]\nmode = "blok" #!', "choose from"),
        ("\nmax_depth = 1 #!", "max_depth"),
        ('\nconfig = "other.toml" #!', "unknown key 'config'"),
        ('\ntrusted_proxies = ["proxy"] #!', "trusted_proxies"),
        ('\nmodel = "missing" #!', "missing"),
        (f'{GOOD}[[exclude]]\npath = "/a"\nclasses = ["sql"] #!\n{GOOD}', "choose from"),
        (f'{GOOD}[[exclude]]\nfield = "body.a"\npath = "a" #!\n', "starts with /"),
        (f'{GOOD}[[exclude]]\npath = "/a"\nmethods = "GET" #!\n', "methods"),
        (f"{GOOD}max_text = 5 #!\n", "above the first table"),
        (f"{GOOD}[[exclude]] #!\n{GOOD}", "states nothing"),
        ('[[exclude]]\npath = "/a"\nclients = ["office"] #!', "office"),
        ('[[exclude]]\npath = "/a"\nhosts = ["https://a"] #!', "no scheme"),
        (f'{GOOD}[[route]]\npath = "/a"\nmode = "off" #!', "choose from"),
        ('[[route]]\nmax_text = 0 #!\npath = "/a"', "max_text"),
        ('[[route]]\nmax_text = 9\npath = "a" #!', "starts with /"),
        ('[[deny]]\npath = "/a"\n[[deny]]\npath = "/b"\nfield = "body.a" #!', "its text"),
        ('[[deny]]\nname = "a"\ntxt = "b" #!', "did you mean 'text'"),
        ("\nban_list = 1 #!", "ban_list"),
        ('\n[exclude] #!\npath = "/a"', "[[exclude]]"),
        ('\nexclude = [{path = "/a"}, {path = 1}] #!', "path"),
    ],
)
def test_a_fault_is_named_with_its_line(check, text, words, newline):
    line = text[: text.index("#!")].count("\n") + 1
    with pytest.raises(InputError, match=rf"policy\.toml:{line}: ") as raised:
        check(text.replace("\n", newline), "utf-8-sig")
    assert words in str(raised.value)


def test_another_encoding_is_named(check):
    with pytest.raises(InputError, match=":2: this is not UTF-8"):
        check("\n# café", "latin-1")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('path = "/*"', "all inspection and all limits on every path"),
        ('methods = ["POST"]', "all inspection and all limits on every path"),
        ('path = "/hooks/*"', "all inspection and all limits at /hooks/*"),
        ('classes = ["sqli"]', "sqli in every field on every path"),
        ('field = "body.*"\nclasses = ["xss"]', "xss in all of body on every path"),
        ('field = "query.q"', "every class in query.q on every path"),
    ],
)
def test_a_wide_exclusion_earns_a_warning(check, keys, words):
    echo = '[[exclude]]\nfield = "header.Referer.query.q"\nclasses = ["xss"]\n'
    (warning,) = check(f"{GOOD}[[exclude]]\n{keys}\n{echo}")
    assert "policy.toml:7: " in warning
    assert words in warning


def test_only_a_fault_fails_the_command(bartizan, tmp_path):
    (file := tmp_path / "policy.toml").write_text('[[exclude]]\npath = "/*"\n')
    done = bartizan("policy", "check", file)
    assert (done.returncode, f"warning: {file}:1: " in done.stderr) == (0, True)
    file.write_text("\nmode = 1")
    done = bartizan("policy", "check", file)
    assert (done.returncode, f"error: {file}:2: " in done.stderr) == (2, True)
