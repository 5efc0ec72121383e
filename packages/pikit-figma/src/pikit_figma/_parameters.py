"""The parameters that tools share. Every byte of them is sent with every request once the tools are loaded."""

from typing import Annotated, Literal

from pydantic import Field

File = Annotated[str, Field(description="Figma link or file key")]
Node = Annotated[str | None, Field(description="Default: the link's")]
Nodes = Annotated[list[str] | None, Field(max_length=500)]
Depth = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=1, le=500)]
Offset = Annotated[int | None, Field(ge=0)]
Chars = int | None
Query = Annotated[str, Field(min_length=1)]
Directory = Annotated[str | None, Field(description="Default: a temporary one")]
Scale = Annotated[float, Field(ge=0.01, le=4)]
Format = Literal["png", "jpg", "svg", "pdf"]
AssetType = Literal["svgIcons", "nodeRenders", "imageFills"]
Framework = Literal["react", "html", "vue", "angular", "react-native"]
Styling = Literal["css", "css-modules", "styled-components", "tailwind", "inline"]
