// A graph in a box that scrolls and zooms.

const ZOOM_STEP = 1.5;
const MOST_ZOOM = 3;

class Figure {
  constructor(id, caption, drawing) {
    this.drawing = drawing;
    this.size = { width: drawing.width.baseVal.value, height: drawing.height.baseVal.value };
    this.zoom = 1;
    drawing.setAttribute('viewBox', `0 0 ${this.size.width} ${this.size.height}`);
    this.box = roving(html('div', { role: 'group', 'aria-label': caption }, drawing), '.node');
    const actions = [
      { text: '−', key: '-', title: 'Zoom out', act: () => this.zoomTo(this.zoom / ZOOM_STEP) },
      { text: '+', key: '+', title: 'Zoom in', act: () => this.zoomTo(this.zoom * ZOOM_STEP) },
      { text: 'fit', key: 'f', title: 'Show the whole graph', act: () => this.zoomTo(0) },
      { text: 'entry', key: '0', title: 'Go to the entry, at full size', act: () => this.showEntry() },
    ];
    const button = ({ text, key, title, act }) =>
      html('button', { title: `${title} (${key})`, 'aria-label': title, onclick: act }, text);
    const onkeydown = event => isBrowserKey(event) || actions.find(it => it.key === event.key)?.act();
    this.element = html('figure', { id, onkeydown },
      html('figcaption', {}, html('span', {}, caption), actions.map(button)), this.box);
    this.box.addEventListener('wheel', event => this.wheel(event), { passive: false });
    // The box has no size until it is on the page, and none while its part of the panel is shut.
    const observer = new ResizeObserver(() => {
      if (!this.box.clientWidth) return;
      observer.disconnect();
      centre(this.box, this.drawing.querySelector('.chosen') ?? this.entry);
    });
    observer.observe(this.box);
  }

  get entry() {
    return this.drawing.querySelector('.node');
  }

  // A pinch on a touchpad comes as the wheel with Ctrl too.
  wheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.zoomTo(this.zoom * Math.exp(-event.deltaY / 300), { x: event.clientX, y: event.clientY });
  }

  showEntry() {
    this.zoomTo(1);
    centre(this.box, this.entry);
  }

  // The point of the window that `anchor` gives stays over the same part of the graph. By default that is the middle
  // of the box's top edge if the entry is there, and else the middle of the box.
  zoomTo(zoom, anchor) {
    const { box, drawing, size } = this;
    const frame = box.getBoundingClientRect();
    const { x, y } = anchor ?? { x: frame.x + box.clientWidth / 2, y: frame.y + (box.scrollTop ? box.clientHeight / 2 : 0) };
    const room = { width: box.offsetWidth, height: parseFloat(getComputedStyle(box).maxHeight) };
    const fitting = Math.min(1, (room.width - 1) / size.width, (room.height - 1) / size.height);
    this.zoom = Math.max(fitting, Math.min(MOST_ZOOM, zoom));
    const before = drawing.getBoundingClientRect();
    drawing.setAttribute('width', size.width * this.zoom);
    drawing.setAttribute('height', size.height * this.zoom);
    const after = drawing.getBoundingClientRect();
    box.scrollLeft += after.x + ((x - before.x) * after.width) / before.width - x;
    box.scrollTop += after.y + ((y - before.y) * after.height) / before.height - y;
  }
}
