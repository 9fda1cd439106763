"""Credentials that only their name or their place gives away, and the code that looks like them."""

import json
import sys

import pytest

from runtree.analysis.masking.secrets import Secrets
from runtree.cli.main import main
from tests.generate.leaks import FLOODS
from tests.unit.test_masking import mask

SETTINGS = """
POSTGRES_PASSWORD: @
      - MYSQL_ROOT_PASSWORD=@
export PGPASSWORD=@; psql
SECRET_KEY_BASE=@
DB_PWD=@
SMTP_PASS=@
JWT_SECRET=@
ENCRYPTION_KEY=@
GITHUB_TOKEN_CI=@
DB_PASSWORD_2 = "@"
ENV DB_PASSWORD @
db:¶  password: @¶  user: app
    12→  password: @ # for now
password: |¶  @¶
- name: DB_PASSWORD¶  value: @
{"name": "API_TOKEN", "value": "@"}
[db]¶password = @¶
api_key = '@'
spring.datasource.password=@
{"clientSecret": "@", "id": 1}
auth: { user: 'ann', pass: '@' }
{user: ann, password: @}
password: str = "@"
if password == "@":
define('DB_PASSWORD', '@');
user.setPassword("@");
<password>@</password>
<wsse:Password Type="text">@</wsse:Password>
<add key="ApiKey" value="@"/>
<user name="ann" password="@"/>
Server=db;User Id=sa;Password=@;Encrypt=true
Driver=x;Uid=sa;Pwd=@;
https://shop.example/in?user=ann&password=@&next=1
https://shop.example/?sort_key=1&access_token=@
X-Api-Key: @
**Password:** @
deploy --db-password @ --force
deploy --client-secret=@ --force
["deploy", "--password", "@"]
aws configure set aws_secret_access_key @
mysql -u root -P 3306 -p@ shop
mysql -p@; ls
Password=@;User Id=sa
mysqldump -p'@' shop
sshpass -p @ ssh -p 2222 host
docker login -u ci -p @ registry.example
redis-cli -h cache -a @ ping
gh secret set DEPLOY --body @
gh secret set DEPLOY --repo ann/shop -b '@'
sqlcmd -U sa -P @
openssl rsa -passin pass:@ -in a.pem
keytool -storepass @ -list
htpasswd -bc users ann @
echo @ | sudo -S ls
echo "@" | docker login --password-stdin
echo 'root:@' | chpasswd
machine shop.example login ann password @
machine shop.example¶  login ann¶  password @¶
db:5432:shop:ann:@
CREATE USER ann IDENTIFIED BY '@';
ALTER ROLE ann WITH PASSWORD '@';
The admin password is @.
My password for the staging database is @ and the user is ann
The password was changed to `@` today
"""

CODE = """
password: string;
password: Optional[str] = None
  password: hashedPassword,
login(user=user, password=secret)
self.password = password
password = getpass("Password: ")
password = request.form["password"]
token = current
token, value = read_word(value)
def log_in(user, passwd=None):
const apiKey = process.env.API_KEY;
SECRET_KEY = os.environ.get("SECRET_KEY")
API_KEY=os.environ.API_KEY
PASSWORD=$(cat /run/secrets/db)
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
password: <%= ENV["DB_PASSWORD"] %>
password: !Ref DbPassword
set PASSWORD=%DB_PASSWORD%
"password=%s" % password
password=%(password)s
f"password={password}"
mysql -u root -p$MYSQL_PWD shop
mysql -u root -p shop
docker login -p "$dbPassword"
docker run -p 8080:80 shop
gh secret set DEPLOY --body "$DEPLOY"
gh secret list; gh issue create --body swordfish
mkdir -p build/login
DB_PASSWORD=<your password>
PASSWORD_FILE=/run/secrets/db
PASSWORD_MIN_LENGTH=1024
TOKEN_URL=https://shop.example/oauth2
PWD=/home/ann/shop
OLDPWD=/Users/Ann
CACHE_KEY=products2024
MAX_TOKENS=128000 MAX_TOKEN=12800000
--- PASS: TestCheckout2 (0.01s)
{"password": "Password", "confirmPassword": "Repeat your password"}
{"key": "shipping-address", "next_token": "abcdef123456"}
secretName: shop-tls
api_key_env = "OPENAI_API_KEY"
id-token: write
password: The password of the user.
The password is incorrect.
The password is stored in the vault, and the token is refreshed hourly.
password authentication failed for user "ann"
Use --password to give one.
print("token: " + token + "!")
Password::new
password: *shared
"""


def examples(table):
    return [line.replace("¶", "\n") for line in table.strip("\n").splitlines()]


def as_text_and_json(text):
    for _ in range(3):
        yield text
        text = json.dumps({"text": text}, ensure_ascii=False)


@pytest.mark.parametrize("around", examples(SETTINGS))
def test_a_value_is_masked_whatever_it_looks_like(around):
    for secret in ("swordfish", "Sw0rdfish77", "%sword!fish", "$Swordfish9"):
        for text in as_text_and_json(around.replace("@", secret)):
            before, _, after = text.partition(secret)
            assert mask(text).startswith(f"{before}[masked ")
            assert mask(text).endswith(f" 1]{after}")


@pytest.mark.parametrize("code", examples(CODE))
def test_code_and_references_stay_readable(code):
    for text in as_text_and_json(code):
        assert mask(text) == text


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("  password: {}\n  user: ann", "correct horse battery"),
        ("DB_PASSWORD={}", "open.sesame"),
        ("DB_PASSWORD={}", "it's(a&b=c"),
        ("DB_PASSWORD={}", "*sesame"),
        ('SECRET_KEY="{}"', "one two three"),
        ("SECRET_KEY_BASE={}", "0123456789"),
        ("mongodb://ann:{}@db/shop", "ab/cd+e"),
        ('get(url, auth=("ann", "{}"))', "sesame"),
        ("Then use password {} to log in", "swordfish"),
        ("JWT_SECRET={}", "my_secret_words"),
        ("POSTGRES_PASSWORD: {}", "password"),
        ("PARTNER_KEY={}", "4f9a8b7c6d5e"),
        ("https://{}@o1.ingest.example/1", "0123456789abcdef0123"),
        ("Log in with password {} please", "hunter2!"),
        ('{{"token": "{}"}}', "Ab1" * 3000),
    ],
    ids=lambda text: text[:20],
)
def test_the_whole_value_is_masked(around, secret):
    before, after = around.format("@@").split("@@", 1)
    text = mask(around.format(secret))
    assert (text.partition("[masked ")[0], text.partition(" 1]")[2]) == (before, after)


def test_a_long_word_is_masked_where_it_is_repeated_and_a_short_one_is_not():
    told = "DB_PASSWORD=postgres\nSMTP_PASSWORD=purplemonkey"
    assert mask("postgres takes purplemonkey", told) == "postgres takes [masked password 2]"


def test_secrets_that_begin_alike_are_told_apart():
    start = "Ab1" * 500
    told = [f"TOKEN={start}{end}" for end in ("", "x", "xy", "z")]
    assert mask(f"{start}xz {start}z {start}y .", *told) == "[masked token 2]z [masked token 4] [masked token 1]y ."


@pytest.mark.parametrize("flood", FLOODS)
def test_the_work_grows_in_step_with_the_text(flood):
    """This counts calls. What happens within a pattern is for `tests.benchmarks.masking` to show."""

    def calls(count):
        runs, secrets, made = FLOODS[flood](count), Secrets(), []
        sys.setprofile(lambda *_: made.append(None))
        try:
            for text in runs:
                secrets.learn([text])
            for text in runs:
                if eraser := secrets.eraser([text]):
                    eraser.erase(text)
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls(400) < 5 * calls(100)


@pytest.mark.parametrize("target", ["otlp-json", "atif", "markdown", "html", "csv"])
def test_the_shared_case_leaks_nothing(samples, tmp_path, target):
    out = tmp_path / "out"
    assert main(["export", "--to", target, "-o", str(out), str(samples.parent / "cases/masking/input")]) == 0
    assert "plant" not in out.read_text().lower()
