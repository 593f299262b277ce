"""The settings behind a number, in words."""

from numosim_eval import __version__
from numosim_eval.evaluation.view import View
from numosim_eval.figures.style import percent
from numosim_eval.release import SIMULATED_NOTICE


def settings_text(view: View) -> str:
    settings, (normal, anomalous) = view.settings, view.agents
    agents = "agents" if view.dataset.has_agents else "rows"
    share = percent(anomalous / max(normal + anomalous, 1))
    parts = [f"{view.dataset.name}: {normal + anomalous:,} {agents}, {anomalous:,} anomalous ({share})"]
    if view.on_own_units:
        parts.append(f"only the units that {view.name} scores")
    if view.test_set:
        parts.append(f"test set {view.test_set.name}")
    if view.sample.draw:
        parts.append(f"a subset for prevalence {settings.prevalence:.6g}, seed {settings.subset_seed}")
    elif view.reweighted_share:
        parts.append(f"reweighted to prevalence {settings.prevalence:.6g}")
    notice = f" {SIMULATED_NOTICE}" if view.dataset.simulated else ""
    return f"{'; '.join(parts)}; {settings.pool} pooling; numosim-eval {__version__}.{notice}"
