"""The tools, whose parameters keep the spelling of Figma's own API."""
