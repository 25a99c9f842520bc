#include "goshawk/report/page.h"

namespace goshawk {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8883; --quiet: light-dark(#595959, #aaa) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1140px; margin: 2em auto; padding: 0 1em }
h1, h2, dd, figcaption, .legend { overflow-wrap: anywhere }
h2 { margin-top: 2em; border-bottom: 1px solid var(--faint) }
h3 { margin: 1.8em 0 .4em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1em 1.5em }
dd, figure { margin: 0 }
dt, .note, .tiles { color: var(--quiet) }
figcaption { font-weight: 600 }
figcaption .note { font-weight: 400; margin-left: .6em }
.tiles { display: flex; flex-wrap: wrap; gap: .6em }
.tiles div { border: 1px solid var(--faint); border-radius: 6px; padding: .4em 1em }
.tiles b { display: block; font-size: 1.6em; color: CanvasText }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(320px, 1fr)); gap: 1.5em }
svg text { font-size: 12px; fill: var(--quiet) }
svg .grid { stroke: var(--faint) }
svg polyline { fill: none; stroke-width: 1.8; stroke-linejoin: round }
.legend { font-size: 13px }
.legend span { display: inline-block; margin-right: .8em }
.legend i { display: inline-block; width: 14px; height: 4px; margin: 0 5px 3px 0 }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid var(--faint); white-space: nowrap }
th:first-child { text-align: left; max-width: 20em; overflow: hidden; text-overflow: ellipsis }
.bar { display: inline-block; width: 110px; height: 9px; margin-right: .6em; background: var(--faint) }
.bar i { display: block; height: 100%; background: #0072b2 }
.matrix td { text-align: center; border: 1px solid var(--faint); padding: .3em .5em; min-width: 2em }
.matrix tr:first-child th { text-align: center; vertical-align: bottom }
.matrix th span { writing-mode: vertical-rl; rotate: 180deg; max-height: 12em; overflow: hidden }
.text td { text-align: left; white-space: normal; overflow-wrap: anywhere }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(260px, 1fr)); gap: 1.5em }
.cards img { max-width: 100% }
.cards .note { display: block; margin: 0 }
.pair { margin: 1em 0 }
.pair img { max-width: 49%; margin-right: 1%; vertical-align: top }
</style>
)";

}  // namespace

std::string whole_page(const Html& body) {
  return kHead + body.text() + "</html>\n";
}

}  // namespace goshawk
