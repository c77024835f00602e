"""A small forum for programmers, with no guard of its own. It really reads what it is sent."""

from flask import Flask, redirect, request
from markupsafe import escape

PASSWORD = "correct horse battery staple"

app = Flask(__name__)


@app.get("/")
def home():
    return '<link rel="stylesheet" href="/style.css"><a href="/articles/1">The latest article</a>'


@app.get("/style.css")
def style():
    return "body { margin: 2em }", {"Content-Type": "text/css"}


@app.post("/login")
def login():
    return redirect("/") if request.form["password"] == PASSWORD else ("Wrong password", 401)


@app.get("/search")
def search():
    return f"Nothing was found for {escape(request.args['q'])}"


@app.get("/articles/<int:number>")
def article(number):
    return f"<h1>Article {number}</h1>"


@app.post("/articles/<int:number>/comments")
def comment(number):
    return f"{escape(request.form['name'])} on {number}: {escape(request.form['markdown'])}", 201


@app.post("/editor/<int:number>")
def edit(number):
    return f"<h1>{number}. {escape(request.form['title'])}</h1>{request.form['html']}"


@app.put("/api/profiles/<int:number>")
def update_profile(number):
    return {"id": number, "city": request.json["address"]["city"]}


@app.post("/uploads")
def upload():
    return {"bytes": len(request.files["file"].read())}, 201


@app.post("/hooks/push")
def receive_push():
    return {"commits": len(request.json["commits"])}, 202
