// Sticks in orthographic projection, back to front. The first 25 atoms are the ring.
function showPocket(id, { xyz, elements, labels, bonds }) {
  const canvas = document.getElementById(id), pen = canvas.getContext("2d");
  const colours = { 7: "#3b6ea5", 8: "#d1453b", 16: "#d9a406", 26: "#b3541e" };
  const colour = (atom) => colours[elements[atom]] ?? (atom < 25 ? "#1d7a46" : "#999");
  const offAxis = (atom) => Math.hypot(xyz[atom][0], xyz[atom][1]); // so axial ligands are named first
  const labelled = [...labels.keys()].filter((atom) => labels[atom]).sort((p, q) => offAxis(p) - offAxis(q));
  let spin = 0.5, tilt = 1.15;

  function draw() {
    const points = xyz.map(([x, y, z]) => {
      const across = x * Math.cos(spin) - y * Math.sin(spin), away = x * Math.sin(spin) + y * Math.cos(spin);
      const up = away * Math.cos(tilt) + z * Math.sin(tilt), near = z * Math.cos(tilt) - away * Math.sin(tilt);
      return [canvas.width / 2 + 36 * across, canvas.height / 2 - 36 * up, near];
    });
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.lineCap = "round";
    const halves = bonds.flatMap(([a, b]) => [[a, b], [b, a]]);
    const dots = points.map((_, atom) => [atom, atom]);
    for (const [a, b] of [...halves, ...dots].sort(([p], [q]) => points[p][2] - points[q][2])) {
      pen.globalAlpha = a < 25 ? 1 : Math.min(1, Math.max(0.25, 0.7 + points[a][2] / 16));
      pen.strokeStyle = colour(a);
      pen.lineWidth = a + b === 0 ? 26 : a === b && elements[a] !== 6 ? 11 : a < 25 ? 9 : 4;
      pen.beginPath();
      pen.moveTo(points[a][0], points[a][1]);
      pen.lineTo((points[a][0] + points[b][0]) / 2 + 0.01, (points[a][1] + points[b][1]) / 2);
      pen.stroke();
    }
    pen.globalAlpha = 0.85;
    pen.font = "19px system-ui, sans-serif";
    // A label that would cover another waits for a better angle.
    const taken = [];
    for (const atom of labelled) {
      const x = points[atom][0] + 8, y = points[atom][1] - 6;
      if (taken.some(([u, v]) => Math.abs(u - x) < 105 && Math.abs(v - y) < 20)) continue;
      taken.push([x, y]);
      pen.fillText(labels[atom], x, y);
    }
  }

  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    spin += event.movementX / 100;
    tilt -= event.movementY / 100;
    draw();
  };
  draw();
}
