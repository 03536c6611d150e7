import { HalfFloatType, PerspectiveCamera, Vector2, Vector3, WebGLRenderTarget } from "three";
import type { Scene, Texture, WebGLRenderer } from "three";
import { WATER_LEVEL } from "../../shared/world.js";

/** Draws the scene as the lakes reflect it. */
export class Mirror {
  readonly uniforms = {
    reflection: { value: null as Texture | null },
    screen: { value: new Vector2() },
    /** The reflection is being drawn. */
    mirroring: { value: false },
    /** It is ready to be read. */
    mirrored: { value: false },
  };
  readonly #target = new WebGLRenderTarget(1, 1, { type: HalfFloatType });
  readonly #camera = new PerspectiveCamera();

  render(renderer: WebGLRenderer, scene: Scene, viewer: PerspectiveCamera): void {
    const { reflection, screen, mirroring, mirrored } = this.uniforms;
    renderer.getDrawingBufferSize(screen.value);
    this.#target.setSize(Math.ceil(screen.value.x / 2), Math.ceil(screen.value.y / 2));

    const camera = this.#camera.copy(viewer);
    camera.position.y = 2 * WATER_LEVEL - viewer.position.y;
    camera.up.set(0, -1, 0);
    const ahead = viewer.getWorldDirection(new Vector3());
    camera.lookAt(ahead.setY(-ahead.y).add(camera.position));

    [reflection.value, mirroring.value, mirrored.value] = [null, true, false];
    renderer.setRenderTarget(this.#target);
    renderer.render(scene, camera);
    renderer.setRenderTarget(null);
    [reflection.value, mirroring.value, mirrored.value] = [this.#target.texture, false, true];
  }
}
