"""A page on the API, made from its OpenAPI schema. Swagger's would load scripts from a CDN."""

from html import escape
from string import Template
from typing import Any

from lexmap.maps.document import read_asset


def render_docs(schema: dict[str, Any]) -> str:
    routes = "".join(_route(path, methods["get"]) for path, methods in schema["paths"].items())
    style = read_asset("frame.css") + read_asset("api.css")
    return Template(read_asset("api.html")).substitute(routes=routes, style=style)


def _route(path: str, operation: dict[str, Any]) -> str:
    fields = "".join(map(_field, operation["parameters"]))
    return (
        f'<form action="{path.removeprefix("/")}"><h2>GET {path}</h2>'
        f"<p>{escape(operation['description'])}</p>{fields}<button>Try it</button></form>\n"
    )


def _field(parameter: dict[str, Any]) -> str:
    name, schema = parameter["name"], parameter["schema"]
    choices = schema.get("anyOf", [schema])[0].get("enum")
    limits = f"{schema['minimum']} to {schema['maximum']}" if "maximum" in schema else ""
    hint = " or ".join(choices) if choices else limits
    return (
        f'<label><code>{name}</code><input name="{name}" placeholder="{hint}" '
        f'value="{schema.get("default") or ""}" {"required" if parameter["required"] else ""}>'
        f"<span>{escape(parameter['description'])}</span></label>"
    )
